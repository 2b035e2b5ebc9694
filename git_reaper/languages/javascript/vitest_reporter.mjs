// A Vitest reporter that writes Jest's report. Vitest's own would clash with a project's outputFile.
import { appendFileSync } from "node:fs";

const STATUS = { pass: "passed", fail: "failed" };
const errors = (task) => (task.result?.errors ?? []).map((error) => error.stack || error.message);

function tests(task, ancestorTitles) {
  if (task.tasks) return task.tasks.flatMap((inner) => tests(inner, [...ancestorTitles, task.name]));
  return {
    ancestorTitles,
    title: task.name,
    status: STATUS[task.result?.state] ?? "skipped",
    failureMessages: errors(task),
    duration: task.result?.duration,
    location: task.location,
  };
}

// A hook's error is its suite's, and no test's.
const suiteErrors = (task) => (task.tasks ? [...errors(task), ...task.tasks.flatMap(suiteErrors)] : []);

export default class {
  // No option on the command line adds a setup file.
  onInit({ projects }) {
    const setup = process.env.REAPER_SETUP;
    for (const project of setup ? projects : []) {
      project.config.setupFiles = [...project.config.setupFiles, setup];
      // For a DOM environment, Vite loads only the files that it may serve.
      (project.vite ?? project.server).config.server.fs.allow.push(setup);
    }
  }

  // Vitest calls this up to version 3, and the next from version 3 on.
  onFinished(files = []) {
    if (this.written) return;
    this.written = true;
    const testResults = files.map((file) => ({
      name: file.filepath,
      status: STATUS[file.result?.state] ?? "passed",
      message: suiteErrors(file).join("\n"),
      assertionResults: file.tasks.flatMap((task) => tests(task, [])),
    }));
    appendFileSync(process.env.REAPER_REPORT, `${JSON.stringify({ testResults })}\n`);
  }

  onTestRunEnd(modules) {
    this.onFinished(modules.map((module) => module.task));
  }
}
