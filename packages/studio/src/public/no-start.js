// Not a module: a browser asks for those with an Origin, which the server refuses behind a proxy that it does not know.
addEventListener(
  "error",
  ({ target }) => {
    const root = document.getElementById("root");
    if (!(target instanceof HTMLScriptElement) || !root || root.hasChildNodes()) return;
    const [title, advice] = [document.createElement("h1"), document.createElement("p")];
    title.textContent = "Studio could not start";
    advice.textContent = `Its code was not loaded. If a proxy is in front of it, start it with --allow-host ${location.host}. Then reload this page.`;
    root.style =
      "max-width: 36em; height: auto; margin: 15vh auto; padding: 0 24px; font: 15px/1.5 system-ui";
    title.style = "margin: 0 0 12px; font-size: 20px";
    root.append(title, advice);
  },
  true,
);
