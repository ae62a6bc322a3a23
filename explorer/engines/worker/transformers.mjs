// Answers each line of JSON, [method, ...arguments], with one: {value} or {error}.
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

const { Tokenizer } = await import(pathToFileURL(process.argv[2]));
const { Template } = await import(new URL("../../jinja/dist/index.js", pathToFileURL(process.argv[2])));
let tokenizer;
console.log = console.error; // standard output is for the answers

const methods = {
  load(file, config) {
    tokenizer = new Tokenizer(JSON.parse(file), config);
  },
  encode(texts, options) {
    return texts.map((text) => {
      const { ids } = tokenizer.encode(text, options);
      if (!ids.every(Number.isInteger)) throw new Error("it gives undefined in place of an id");
      return ids;
    });
  },
  render(source, context) {
    return new Template(source).render(context);
  },
  decode(ids, options) {
    return ids.length ? tokenizer.decode(ids, options) : "";
  },
};

// Lines end only at a newline here, since the other side writes ASCII.
for await (const line of createInterface({ input: process.stdin })) {
  const [method, ...given] = JSON.parse(line);
  let answer;
  try {
    answer = { value: methods[method](...given) ?? null };
  } catch (error) {
    answer = { error: String(error?.message ?? error) };
  }
  process.stdout.write(`${JSON.stringify(answer)}\n`);
}
