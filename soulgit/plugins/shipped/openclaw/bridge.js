// The soulgit process behind the plugin. It is started when first needed, and again whenever it has ended.

import { spawn } from "node:child_process";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { createInterface } from "node:readline";

// After soulgit could not be run, calls go unchecked for this long rather than each wait for another try.
const PAUSE_SECONDS = 10;

export class Bridge {
  #settings;
  #child;
  #pausedUntil = 0;

  constructor(settings) {
    this.#settings = settings;
  }

  // Undefined if soulgit gives no answer in time. It never throws, since OpenClaw would then block the call.
  async ask(request, seconds) {
    if (performance.now() < this.#pausedUntil) return undefined;
    let answer;
    try {
      // It ends by itself after an upgrade, so an end is worth a second try.
      answer = await this.#running()
        .ask(request, seconds)
        .catch(() => this.#running().ask(request, seconds));
    } catch (error) {
      this.#pausedUntil = performance.now() + PAUSE_SECONDS * 1000;
      answer = { error: `soulgit could not be run: ${error.message}` };
    }
    if (!answer.error) return answer;
    try {
      const folder = dirname(this.#settings.failed);
      if (!existsSync(folder)) mkdirSync(folder);
      writeFileSync(this.#settings.failed, answer.error);
    } catch {
      // The workspace itself is gone, so there is no `status` to tell.
    }
    return undefined;
  }

  close() {
    this.#child?.close();
  }

  #running() {
    if (!this.#child || this.#child.hasEnded) this.#child = new Child(this.#settings.command);
    return this.#child;
  }
}

// One line of JSON each way. Answers come in any order, so a slow one holds up no other.
class Child {
  hasEnded = false;
  #process;
  #waiting = new Map();
  #count = 0;

  constructor([program, ...options]) {
    // It stays in this process's session: that is how soulgit tells it from a command of the agent's.
    this.#process = spawn(program, options, { stdio: ["pipe", "pipe", "ignore"], cwd: "/" });
    this.#process.on("error", (error) => this.#end(error));
    this.#process.on("close", (status) => this.#end(new Error(`its process ended with status ${status}`)));
    this.#process.stdin.on("error", () => {});
    createInterface({ input: this.#process.stdout }).on("line", (line) => this.#heard(line));
    // A one-off `openclaw` command must be able to end.
    for (const handle of [this.#process, this.#process.stdin, this.#process.stdout]) handle.unref?.();
  }

  async ask(request, seconds) {
    const number = this.#count++;
    let timer;
    try {
      return await new Promise((resolve, reject) => {
        this.#waiting.set(number, { resolve, reject });
        timer = setTimeout(() => {
          resolve({ error: `soulgit did not answer within ${seconds} seconds` });
          this.#process.kill();
        }, seconds * 1000);
        this.#process.stdin.write(`${JSON.stringify({ number, ...request })}\n`);
      });
    } finally {
      clearTimeout(timer);
      this.#waiting.delete(number);
    }
  }

  close() {
    this.hasEnded = true;
    this.#process.stdin.end();
  }

  #heard(line) {
    try {
      const answer = JSON.parse(line);
      this.#waiting.get(answer.number)?.resolve(answer);
    } catch {
      // Not an answer.
    }
  }

  #end(error) {
    this.hasEnded = true;
    for (const { reject } of this.#waiting.values()) reject(error);
  }
}
