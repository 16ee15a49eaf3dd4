fill(byId("given"), data.passages.map(({ text }) => drawChanges([[text, text]])));
new Stages().show(data, 0);
