const stages = new Stages();
stages.show(data, 0);
stages.eachPassage("text", "div", (box, { text }) => fill(box, drawProse(text)));
