// Start a command, and wait for it inside the script, so that the model need not poll.
// This calls the real shell, which needs to be a POSIX one.
let result = await tools.exec_command({ cmd: "echo started; sleep 1; echo finished", yield_time_ms: 250 });
let output = result.output;

// While the command runs, a result has a session_id in place of an exit_code.
while (result.session_id !== undefined) {
  result = await tools.write_stdin({ session_id: result.session_id });
  output += result.output;
}

const lastLines = output.trim().split("\n").slice(-20).join("\n");
text(`Exit code ${result.exit_code}\n${lastLines}`);
