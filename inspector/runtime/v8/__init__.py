"""The worker process and the JavaScript that it installs. The only place where V8 is loaded."""
