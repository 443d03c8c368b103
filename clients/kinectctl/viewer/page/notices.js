// How the user's actions came out. Good news fades, and bad news stays until it is dismissed.

import { $, button, element } from "./dom.js";

const FADING_MS = { good: 8000, refusal: 10000 };
const MOST_SHOWN = 3;

const noticeOn = subject => [...$("notices").children].find(notice => notice.dataset.subject === subject);

export const dismiss = subject => noticeOn(subject)?.remove();

// Takes the place of the last notice on the subject. The tone is "good", "refusal" or "bad".
export function notify(subject, text, { tone = "good", extra = "" } = {}) {
  const close = button("×", () => dismiss(subject), "quiet");
  close.ariaLabel = "Dismiss";
  const notice = element("div", `notice ${tone}`, element("span", "", text), extra, close);
  notice.dataset.subject = subject;
  dismiss(subject);
  if ($("notices").children.length === MOST_SHOWN) ($("notices").querySelector(":scope > :not(.bad)") ?? $("notices").firstChild).remove();
  $("notices").append(notice);
  if (FADING_MS[tone]) setTimeout(() => notice.remove(), FADING_MS[tone]);
}
