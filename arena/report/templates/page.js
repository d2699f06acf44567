// Terms are separated by commas. One that is a whole name picks that name alone.
const cells = [...document.querySelectorAll("tbody th")];
const names = cells.map((cell) => cell.textContent.toLowerCase().replace(/ [†‡*]+$/, ""));
const known = new Set(names);
document.getElementById("filter").addEventListener("input", (event) => {
  const typed = event.target.value.toLowerCase().trim();
  const terms = known.has(typed) ? [typed] : typed.split(",").map((term) => term.trim()).filter(Boolean);
  const picks = (name) => terms.some((term) => (known.has(term) ? name === term : name.includes(term)));
  cells.forEach((cell, index) => {
    cell.parentElement.hidden = terms.length > 0 && !picks(names[index]);
  });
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

// Nothing can be unfolded on paper.
addEventListener("beforeprint", () => {
  for (const folded of document.querySelectorAll("details")) folded.open = true;
});
