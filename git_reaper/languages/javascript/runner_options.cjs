// Loaded into every Node process of a check whose test runner is not the last step of its script.
// It gives the runner the options that cannot follow the command.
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
