import { newRequestId } from "./api.js";

export const numberIn = (input) => (input.value === "" ? undefined : input.valueAsNumber);

// Runs `submit` once at a time, and shows in the form why it failed. `submit` is given a way to
// stamp its request, so that pressing the button again after a lost reply writes nothing twice.
export function onSubmit(form, submit) {
  const problem = form.querySelector("[role=alert]");
  const button = form.querySelector(".primary");
  const label = button.textContent;
  let last = {};

  function stamp(request) {
    const content = JSON.stringify(request);
    if (content !== last.content) last = { content, requestId: newRequestId() };
    return { ...request, requestId: last.requestId };
  }

  form.addEventListener("reset", () => (problem.hidden = true));
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (button.ariaDisabled === "true") return;
    button.ariaDisabled = problem.hidden = true;
    button.textContent = "Working…";
    try {
      await submit(stamp);
      last = {};
    } catch (error) {
      problem.textContent = error.message;
      problem.hidden = false;
    }
    button.ariaDisabled = false;
    button.textContent = label;
  });
}
