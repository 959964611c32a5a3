import assert from "node:assert/strict";
import { test } from "node:test";

import { byPlace, outerFirst, overlap } from "../../static/annotate/extents.js";

test("spans found by place are those that a look at each one finds, however they nest", () => {
  let seed = 1;
  const below = (limit) => {
    seed = (seed * 48271) % 2147483647;
    return seed % limit;
  };
  const extent = () => {
    const start = below(60);
    return { start, end: start + 1 + below(below(5) === 0 ? 40 : 3) };
  };
  for (let round = 0; round < 500; round++) {
    const spans = Array.from({ length: below(20) }, extent);
    const sought = extent();
    assert.deepEqual(byPlace(spans)(sought), spans.filter((span) => overlap(span, sought)).sort(outerFirst));
  }
});
