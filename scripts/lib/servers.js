import { execFileSync, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { appendFileSync, chownSync, existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

// Real servers on loopback, for the service tests and the benchmark.

/** The user that PostgreSQL runs as, in place of root. */
const NOBODY = 65534;

export function programOf(name) {
  const path = `/var/tmp/graph-tests-${process.getuid()}/servers/bin/${name}`;
  if (existsSync(path)) return path;
  throw new Error(`There is no ${name}. Run scripts/servers-setup.sh.`);
}

export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/** A program that can be stopped and started again on the same data. */
class Server {
  #child;

  constructor(folder, launch, isReady) {
    Object.assign(this, { folder, launch, isReady });
  }

  get pid() {
    return this.#child.pid;
  }

  async start() {
    let printed = "";
    const child = this.launch();
    this.#child = child;
    child.stderr.on("data", (chunk) => {
      printed = (printed + chunk).slice(-4000);
    });
    while (!this.isReady()) {
      if (child.exitCode !== null) throw new Error(`${child.spawnfile} did not start:\n${printed}`);
      await sleep(100);
    }
    return this;
  }

  /** By default as in a crash, for both PostgreSQL and Go programs. */
  async stop(signal = "SIGQUIT") {
    const child = this.#child;
    if (child.exitCode !== null || child.signalCode !== null) return;
    child.kill(signal);
    await once(child, "exit");
  }

  async remove() {
    await this.stop();
    rmSync(this.folder, { recursive: true, force: true });
  }
}

/** What runs a program in a network namespace, if there is one. Only root can enter it, so the user changes afterwards. */
function inNetwork(network, name, args) {
  if (!network) return [programOf(name), args];
  return [
    "nsenter",
    [`--net=/run/netns/${network}`, `--setuid=${NOBODY}`, `--setgid=${NOBODY}`, programOf(name), ...args],
  ];
}

function succeeds(name, args, network) {
  try {
    execFileSync(...inNetwork(network, name, args), { stdio: "ignore", env: {} });
    return true;
  } catch {
    return false;
  }
}

/** `url()` gives the address of a new, empty store. In the namespace `network`, it also admits that one's neighbours. */
export async function startPostgres(settings = {}, network = undefined) {
  const [folder, port] = [mkdtempSync(join(tmpdir(), "graph-postgres-")), await freePort()];
  const password = `p@ss/${randomUUID()}`;
  const user = process.getuid() === 0 ? { uid: NOBODY, gid: NOBODY } : {};
  if (user.uid) chownSync(folder, NOBODY, NOBODY);
  writeFileSync(join(folder, "password"), password);
  const options = { ...user, cwd: folder, env: {}, stdio: ["ignore", "ignore", "pipe"] };
  const init = [
    "-D",
    "data",
    "-U",
    "graph",
    "-A",
    "scram-sha-256",
    "--pwfile",
    "password",
    "-E",
    "UTF8",
    "--no-sync",
  ];
  execFileSync(programOf("initdb"), init, options);
  if (network) appendFileSync(join(folder, "data/pg_hba.conf"), "host all all samenet scram-sha-256\n");
  const all = {
    port,
    listen_addresses: network ? "0.0.0.0" : "127.0.0.1",
    unix_socket_directories: network ? folder : "",
    max_connections: 300,
    ...settings,
  };
  const args = ["-D", "data", ...Object.entries(all).flatMap(([name, value]) => ["-c", `${name}=${value}`])];
  const server = new Server(
    folder,
    () => spawn(...inNetwork(network, "postgres", args), network ? { ...options, uid: 0, gid: 0 } : options),
    () => succeeds("pg_isready", ["-h", "127.0.0.1", "-p", String(port), "-U", "graph"], network),
  );
  const database = `postgres://graph:${encodeURIComponent(password)}@127.0.0.1:${port}/postgres`;
  const url = () => `${database}?schema=s${randomUUID().replaceAll("-", "")}`;
  return Object.assign(await server.start(), { port, password, database, url });
}

/** By default the server looks for new tasks 20 times a second, which is most of a step's time. */
const PROMPT = { "history.transferProcessorMaxPollRPS": 1000, "system.enableActivityEagerExecution": true };

/** With `isKept` its data is in a file, and outlasts a restart. `config` is Temporal's dynamic config. */
export async function startTemporal({ isKept = false, config = PROMPT } = {}) {
  const [folder, port] = [mkdtempSync(join(tmpdir(), "graph-temporal-")), await freePort()];
  const address = `127.0.0.1:${port}`;
  const args = [
    ...[
      "server",
      "start-dev",
      "--headless",
      "--ip",
      "127.0.0.1",
      "--port",
      String(port),
      "--log-level",
      "error",
    ],
    ...(isKept ? ["--db-filename", "temporal.db"] : []),
    ...Object.entries(config).flatMap(([name, value]) => [
      "--dynamic-config-value",
      `${name}=${JSON.stringify(value)}`,
    ]),
  ];
  const options = { cwd: folder, env: { HOME: folder }, stdio: ["ignore", "ignore", "pipe"] };
  const server = new Server(
    folder,
    () => spawn(programOf("temporal"), args, options),
    () =>
      succeeds("temporal", [
        "operator",
        "namespace",
        "describe",
        "-n",
        "default",
        "--address",
        address,
        "--disable-config-file",
        "--disable-config-env",
        "--env-file",
        join(folder, "env.yaml"),
      ]),
  );
  return Object.assign(await server.start(), { port, address });
}

/** A proxy for `target`, with a certificate of its own making unless `isPlain`. `host` is the Host that it sends, if not nginx's default. */
export async function startNginx({ target, host = "", isPlain = false }) {
  const [folder, port] = [mkdtempSync(join(tmpdir(), "graph-nginx-")), await freePort()];
  const options = { cwd: folder, env: {}, stdio: ["ignore", "ignore", "pipe"] };
  const request =
    "req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=studio.test -keyout key.pem -out cert.pem";
  execFileSync(programOf("openssl"), request.split(" "), options);
  const scratch = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"];
  writeFileSync(
    join(folder, "nginx.conf"),
    // As root it would look for the group "nobody", which Debian lacks.
    `${process.getuid() === 0 ? "user root;" : ""} daemon off; master_process off; pid nginx.pid; events {}
    http {
      access_log off;
      ${scratch.map((name) => `${name}_temp_path ${name};`).join(" ")}
      server {
        listen 127.0.0.1:${port} ${isPlain ? "" : "ssl"};
        ssl_certificate cert.pem; ssl_certificate_key key.pem;
        location / { proxy_pass ${target}; ${host && `proxy_set_header Host ${host};`} }
      }
    }`,
  );
  const server = new Server(
    folder,
    () => spawn(programOf("nginx"), ["-p", folder, "-c", "nginx.conf", "-e", "stderr"], options),
    // It is written once the port is open.
    () => existsSync(join(folder, "nginx.pid")),
  );
  return Object.assign(await server.start(), { port });
}
