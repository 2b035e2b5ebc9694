// A Mocha reporter that writes Jest's report.
const { appendFileSync } = require("node:fs");

module.exports = class {
  constructor(runner) {
    const files = new Map();
    const record = (status) => (test, error) => {
      const name = test.file ?? test.parent?.file ?? "";
      if (!files.has(name)) files.set(name, { name, status: "passed", assertionResults: [] });
      const file = files.get(name);
      const failure = error && String(error.stack ?? error);
      if (failure) console.log(`${test.fullTitle()}\n${failure}`);
      if (test.type === "hook") {
        // The tests that it prepares never run, as when their file does not load.
        Object.assign(file, { status: "failed", message: failure });
        return;
      }
      file.assertionResults.push({
        ancestorTitles: test.titlePath().slice(0, -1),
        title: test.title,
        status,
        failureMessages: failure ? [failure] : [],
        duration: test.duration,
      });
    };
    const mark = globalThis[Symbol.for("reaper.mark")];
    runner.on("test", () => mark?.());
    runner.on("test end", (test) => mark?.(test.file, test.titlePath().join(" > ")));
    runner.on("pass", record("passed"));
    runner.on("fail", record("failed"));
    runner.on("pending", record("skipped"));
    runner.once("end", () => {
      appendFileSync(process.env.REAPER_REPORT, `${JSON.stringify({ testResults: [...files.values()] })}\n`);
    });
  }
};
