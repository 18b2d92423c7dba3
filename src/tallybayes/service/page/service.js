"use strict";

/** Calling the service, and the facts about its model. */
const service = (() => {
  const { el, fill, say } = kit;
  const listeners = [];
  let { info } = kit.data;

  /** The answer, or an Error with the service's sentence and, if it answered at all, its `status`. */
  async function call(route, body, token) {
    const headers = { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) };
    let response, answer;
    try {
      response = await fetch(route, body && { method: "POST", headers, body: JSON.stringify(body) });
      answer = await response.json();
    } catch {
      throw new Error(say("The service doesn’t answer. Check that it is running.", "服务没有响应，请确认它仍在运行。"));
    }
    if (!response.ok) throw Object.assign(new Error(answer.detail), { status: response.status });
    return answer;
  }

  /** Never 0% or 100%, which no finite evidence earns. */
  const percent = (share) => (share > 0.999 ? ">99.9%" : share < 0.001 ? "<0.1%" : `${(100 * share).toFixed(1)}%`);

  function drawFacts() {
    const fact = (value, name) => el("div", {}, el("dt", {}, name), el("dd", {}, value));
    fill(document.getElementById("facts"),
      fact(info.rows.toLocaleString("en"), say("rows learnt", "已学样本")),
      fact(info.classes.length.toLocaleString("en"), info.multilabel ? say("labels", "标签") : say("classes", "类别")),
      info.estimated_accuracy != null && fact(percent(info.estimated_accuracy), say("estimated accuracy", "估计准确率")));
    document.title = `${kit.data.name} · tallybayes`;
  }

  fill(document.getElementById("model-name"), kit.data.name);
  kit.onLanguage(drawFacts);

  return {
    call,
    percent,
    /** Call `listener` with the model's info now, and after each `reread`. */
    onInfo(listener) {
      listeners.push(listener);
      listener(info);
    },
    async reread() {
      info = await call("info");
      drawFacts();
      for (const listener of listeners) listener(info);
    },
  };
})();
