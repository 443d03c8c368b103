// How the daemon's jobs came out.

import { command } from "./daemon.js";
import { button, counted, sentence } from "./dom.js";
import { dismiss, notify } from "./notices.js";

const DOING = { learn: "learning", record_save: "saving", forget: "forgetting", restore: "restoring", rename: "renaming" };

// By id, the jobs whose end is still to be told, each with what to do then.
const followed = new Map();

// The recorder's own status tells how a recording ends.
const isRunning = job => job.state === "running" && job.command !== "record_stop";
const doing = ({ command: name, name: of }) => (DOING[name] ? `${DOING[name]} “${of}”` : "loading the models");

// `then` gets the job once it has ended, however soon that is. If the daemon stopped first, it has failed.
export async function startJob(name, fields, then = () => {}) {
  const reply = await command(name, fields);
  if (reply?.job !== undefined) followed.set(reply.job, { command: name, name: fields.name, then });
  return reply;
}

export const undoLesson = ({ name, mode }) => startJob(mode === "new" ? "forget" : "restore", { name });

function tellLesson(job) {
  const views = counted(job.views, "view");
  const outcome = {
    new: `Learned “${job.name}” from ${views}.`,
    add: `Added ${views} to “${job.name}”.`,
    replace: `Replaced “${job.name}” with ${views}.`,
  }[job.mode];
  notify(`job ${job.name}`, `${outcome} ${sentence(job.warning ?? "")}`,
    { tone: job.warning ? "bad" : "good", extra: button("Undo", () => undoLesson(job)) });
}

// A job's notice takes the place of the last one on that name, whose Undo no longer holds.
function tell(job) {
  const subject = `job ${job.name}`;
  if (job.state === "failed") notify(subject, `${sentence(`${doing(job)} failed`)} ${sentence(job.message)}`, { tone: "bad" });
  else if (job.state === "cancelled") notify(subject, "The lesson was cancelled. Nothing has changed.");
  else if (job.command === "learn") tellLesson(job);
  else if (job.warning) notify(subject, sentence(job.warning), { tone: "bad" });
  else if (job.command === "restore") notify(subject, `“${job.name}” is back as it was.`);
  else dismiss(subject);
}

export const interruptedJobs = ({ jobs }) => jobs.filter(isRunning).map(doing);

function finish(id, job) {
  const { then } = followed.get(id);
  followed.delete(id);
  tell(job);
  then?.(job);
}

export function showJobs({ jobs }, newRun) {
  if (newRun) followed.forEach((job, id) => finish(id, { ...job, state: "failed", message: "the daemon stopped before the end" }));
  if (newRun && jobs.at(-1)?.state === "failed") tell(jobs.at(-1)); // such as a lesson that a crash cut short
  for (const job of jobs) {
    if (!isRunning(job) && followed.has(job.id)) finish(job.id, job);
    else if (isRunning(job) && !followed.has(job.id)) followed.set(job.id, job);
  }
}
