fill(byId("given"), data.passages.map(({ text }) => drawProse(text)));
new Stages().show(data, 0);
