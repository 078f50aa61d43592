// Answers calls from the Go tests, a line of JSON each way, until its input ends.
import { Console } from "node:console";
import { createInterface } from "node:readline";
import libraries from "./libraries.js";

// Standard output is for the answers alone.
globalThis.console = new Console(process.stderr);

for await (const line of createInterface({ input: process.stdin })) {
  const call = JSON.parse(line);
  let answer;
  try {
    answer = { result: await libraries[call.name]({ ...call, body: Buffer.from(call.body, "base64") }) };
  } catch (error) {
    answer = { error: String(error) };
  }
  process.stdout.write(JSON.stringify(answer) + "\n");
}
