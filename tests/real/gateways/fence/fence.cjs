// Loaded into a Node runtime under test: it may reach only the loopback ports in SOULGIT_TEST_PORTS.
const net = require("node:net");

const ports = process.env.SOULGIT_TEST_PORTS.split(" ");
const connect = net.Socket.prototype.connect;

net.Socket.prototype.connect = function (...given) {
  const [first, second] = given.flat();
  const to = typeof first === "object" ? first : { port: first, host: typeof second === "string" ? second : undefined };
  const isFile = to.path || Number.isNaN(Number(to.port));
  if (isFile || (["127.0.0.1", "localhost", undefined].includes(to.host) && ports.includes(String(to.port)))) {
    return connect.apply(this, given);
  }
  process.nextTick(() => this.destroy(new Error(`the tests reach only their own mock, not ${to.host}:${to.port}`)));
  return this;
};
