document.getElementById("filter").addEventListener("input", (event) => {
  const wanted = event.target.value.toLowerCase();
  for (const name of document.querySelectorAll("tbody th")) {
    name.parentElement.hidden = !name.textContent.toLowerCase().includes(wanted);
  }
});

// Many systems hide scroll bars, so a long table says how much more it holds.
for (const box of document.querySelectorAll(".scroll")) {
  if (box.scrollHeight <= box.clientHeight + 1) continue;
  const button = document.createElement("button");
  const more = `Show all ${box.querySelectorAll("tbody tr, li").length} rows`;
  button.textContent = more;
  button.addEventListener("click", () => {
    const whole = box.classList.toggle("whole");
    button.textContent = whole ? "Show fewer" : more;
    if (!whole) box.scrollIntoView({ block: "center" });
  });
  box.after(button);
}
