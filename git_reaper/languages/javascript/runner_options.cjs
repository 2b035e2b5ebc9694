// Loaded into every Node process of a check whose test runner takes no options from the command.
// It gives the runner its options as it starts.
const { realpathSync } = require("node:fs");
const { isMainThread } = require("node:worker_threads");

function program() {
  try {
    return realpathSync(process.argv[1]);
  } catch {
    return process.argv[1] ?? ""; // in one of Yarn's archives, or no file at all
  }
}

if (isMainThread && process.env.REAPER_RUNNER) {
  const { pattern, options } = JSON.parse(process.env.REAPER_RUNNER);
  if (new RegExp(pattern).test(program())) {
    // Jest overwrites its report, and a script may start it twice.
    const report = `${process.env.REAPER_REPORT}.${process.hrtime.bigint()}`;
    process.argv.push(...options.map((option) => option.replace("{}", () => report)));
    delete process.env.REAPER_RUNNER; // a runner that a test starts is the test's own affair
    process.env.REAPER_RUNNER_PID = process.pid;
  }
}
