"use strict";
// The server makes every page. This swaps them in without a reload, and adds the keyboard.
(() => {
  const STATUS_MILLISECONDS = 1500;
  const problem = document.getElementById("problem");
  const status = document.getElementById("status");
  const isTextField = (element) => element.matches("textarea, select, input:not([type=checkbox])");
  let isBusy = false;
  let loading = new AbortController();

  function tell(text) {
    problem.textContent = text;
    problem.hidden = !text;
  }

  // The next answer shows only once the server says that the mark is on the disk.
  async function go(url, body) {
    if (isBusy) return;
    isBusy = true;
    const failed = body ? "Not saved: " : "";
    try {
      const response = await fetch(url, body ? { method: "POST", body } : {});
      const text = await response.text();
      if (!response.ok) return tell(failed + (response.status > 403 ? response.statusText : text));
      const page = new DOMParser().parseFromString(text, "text/html");
      const isElsewhere = response.url !== location.href;
      document.getElementById("view").replaceWith(page.getElementById("view"));
      document.title = page.title;
      if (isElsewhere) {
        history.pushState(null, "", response.url);
        scrollTo(0, 0);
      }
      tell("");
      prepare();
    } catch {
      tell(`${failed}the server does not answer. Start grader review again, and open its new link.`);
    } finally {
      isBusy = false;
    }
  }

  async function showFile(details) {
    const place = details.open && details.querySelector("div[data-url]");
    if (!place) return;
    const url = place.dataset.url;
    delete place.dataset.url;
    try {
      const response = await fetch(url, { signal: loading.signal });
      const text = await response.text();
      // The server has cleaned this markup, and the page's policy would let no script in it run.
      if (response.ok) place.innerHTML = text;
      else place.textContent = `Not shown: ${text}.`;
    } catch {
      place.textContent = "Not shown: the server does not answer.";
    }
  }

  // As the server will work it out, so that no key gives other points than it shows.
  function showTotals() {
    const form = document.getElementById("mark");
    if (!form) return;
    const maximum = Number(form.dataset.maximum);
    const ticked = [...document.querySelectorAll("[name=reusable]:checked")];
    const change = ticked.reduce((sum, box) => sum + Number(box.dataset.points), 0);
    const total = (start) => Number(Math.min(Math.max(start + change, 0), maximum).toFixed(2));
    for (const button of form.querySelectorAll("[name=scale]")) {
      button.firstElementChild.textContent = total(Number(button.value));
    }
    const typed = form.elements.points.value.trim().replace(",", ".");
    const start = typed ? Number(typed) : maximum;
    form.querySelector("output").textContent = ticked.length && start <= maximum ? `gives ${total(start)}` : "";
  }

  function prepare() {
    // A browser has few connections, and the last student's files must not keep them busy.
    loading.abort();
    loading = new AbortController();
    document.querySelectorAll("details.file").forEach(showFile);
    showTotals();
  }

  function onKey(event) {
    const target = event.target;
    const points = document.getElementById("points");
    if (event.key === "Escape") return target.blur();
    if (event.key === "Enter" && !event.shiftKey && target.matches("textarea")) {
      event.preventDefault();
      const lacksPoints = target.name === "comment" && !points.value && !document.querySelector("[name=reusable]:checked");
      return lacksPoints ? target.blur() : target.form.requestSubmit();
    }
    // A key that is held down must not mark answers that nobody has read.
    if (event.repeat && !isTextField(target) && !/^Arrow|^Page/.test(event.key)) return event.preventDefault();
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const isCommand = target === points ? /^[a-z]$/.test(event.key) : !isTextField(target);
    if (!isCommand || (event.key === "Enter" && target.matches("a, button, summary"))) return;
    if (points && /^[\d.,]$/.test(event.key)) {
      points.focus();
      return points.select();
    }
    const control = [...document.querySelectorAll("[data-key]")].find((each) => each.dataset.key === event.key);
    if (!control) return;
    event.preventDefault();
    if (control.matches("textarea")) control.focus();
    else if (control.matches("a")) go(control.href);
    else control.click();
  }

  async function showStatus() {
    try {
      const found = await (await fetch(status.dataset.url)).json();
      status.textContent = found.text;
      status.classList.toggle("bad", Boolean(found.isBad));
    } catch {
      status.textContent = "The server does not answer";
      status.classList.add("bad");
    }
    setTimeout(showStatus, STATUS_MILLISECONDS);
  }

  showStatus();
  if (!document.getElementById("view")) return;
  document.addEventListener("submit", (event) => {
    if (event.target.getAttribute("method") !== "post") return;
    event.preventDefault();
    go(event.target.getAttribute("action"), new URLSearchParams(new FormData(event.target, event.submitter)));
  });
  document.addEventListener("keydown", onKey);
  document.addEventListener("input", showTotals);
  document.addEventListener("toggle", (event) => showFile(event.target), true);
  addEventListener("popstate", () => location.reload());
  prepare();
})();
