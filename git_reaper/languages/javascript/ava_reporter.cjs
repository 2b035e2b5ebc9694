// Writes Jest's report, a line for each test, from what AVA's worker threads tell its main thread.
// AVA takes no reporter, and its TAP does not say which file a test is in.
const { appendFileSync } = require("node:fs");
const { parentPort, workerData } = require("node:worker_threads");

const testFile = workerData?.options?.file; // AVA removes its options before any test loads
const STATUS = { "test-passed": "passed", "test-failed": "failed" };
const FILE_FAILURES = ["hook-failed", "internal-error", "uncaught-exception", "unhandled-rejection"];

function described(error) {
  const details = (error.formattedDetails ?? error.values ?? []).map((d) => `${d.label}\n${d.formatted}`);
  const frames = (error.stack ?? "").split("\n").filter((line) => /^\s+at /.test(line));
  const headline = error.message && `${error.name}: ${error.message}`;
  return [headline, error.formattedError, ...details, ...frames].filter(Boolean).join("\n");
}

function record({ type, title, err, duration, skip, todo }) {
  const file = { name: testFile, status: "passed" };
  const status = type === "selected-test" && (skip || todo) ? "skipped" : STATUS[type];
  if (status) {
    file.assertionResults = [{ title, status, duration, failureMessages: err ? [described(err)] : [] }];
  } else if (FILE_FAILURES.includes(type)) {
    Object.assign(file, { status: "failed", message: described(err) });
  } else {
    return;
  }
  appendFileSync(process.env.REAPER_REPORT, `${JSON.stringify({ testResults: [file] })}\n`);
}

if (testFile && process.env.REAPER_RUNNER_PID === String(process.pid)) {
  const post = parentPort.postMessage.bind(parentPort);
  parentPort.postMessage = (message, ...rest) => {
    if (message?.ava) record(message.ava);
    post(message, ...rest);
  };
}
