"""The step debugger: pauses, the call stack, and the scratch runs that go backwards."""
