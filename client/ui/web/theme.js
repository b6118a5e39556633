// Not a module, so that it runs before the first paint. The system's theme holds until one is chosen.
{
  const system = matchMedia("(prefers-color-scheme: dark)");
  const apply = () => {
    const fallback = system.matches ? "dark" : "light";
    document.documentElement.dataset.theme = localStorage.getItem("benchlane-theme") ?? fallback;
    dispatchEvent(new Event("themechange"));
  };
  apply();
  system.addEventListener("change", apply);
  addEventListener("click", (event) => {
    if (event.target.id !== "theme") return;
    const dark = document.documentElement.dataset.theme === "dark";
    localStorage.setItem("benchlane-theme", dark ? "light" : "dark");
    apply();
  });
}
