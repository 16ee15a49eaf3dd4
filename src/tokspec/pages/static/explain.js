const stages = new Stages();
stages.show(data, 0);
stages.eachPassage("text", "div", (box, { text, direction }) => fill(box, drawProse(text, direction)));
