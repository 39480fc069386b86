// A simulated injection press, whose PLC program speaks the handshake of docs/bridge.md.
//   node press.mjs FOLDER [NAME=VALUE ...]
// FOLDER holds its certificates and its retained memory. Arguments, or lines of input, set
// variables as an operator would: Order=5 has it make five parts. It listens on loopback only.
// With PRESS_PASSWORD it admits only the user "bridge", and with PRESS_INSECURE it does not sign.
import { createHash, X509Certificate } from "node:crypto";
import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { createInterface } from "node:readline";
import opcua from "node-opcua";

const SCAN_MS = 20;
const [MADE, FAILED, ABANDONED] = [1, 2, 3];

const FROM_BRIDGE = {
  Ready: "Int32",
  Label: "Int32",
  PartId: "String",
  Stored: "Int32",
  Message: "String",
  Alarm: "Int16",
  MeltTemp: "Float",
  Speed: "Float",
  Cooling: "Int16",
};
const TO_BRIDGE = {
  Request: "Int32",
  Done: "Int32",
  Outcome: "Int16",
  Resin: "Int16",
  ActualSpeed: "Float",
  Weight: "Float",
};
// The panel's switches, which a cold start leaves as they are.
const SWITCHES = { Mode: "Int16", Batch: "Int32" };
const TYPES = { ...FROM_BRIDGE, ...TO_BRIDGE, ...SWITCHES };
const BLANK = { Step: "idle" };
for (const name of Object.keys({ ...FROM_BRIDGE, ...TO_BRIDGE })) {
  BLANK[name] = TYPES[name] === "String" ? "" : 0;
}
const PANEL = {
  Order: 0, // the parts still to make
  Mode: 1, // 1 for trials, 2 for production, 3 for production with corrections
  Batch: 1,
  Lot: 1, // each later lot of resin flows worse, and gives lighter parts
  Hopper: 1, // the resin: 1 for ABS, 2 for PLA
  Override: 100, // the operator's dial, in per cent of the speed
  SpeedLimit: 1000, // a higher speed is cut to this as it is written
  ShotMs: 200,
  Forget: 0, // 1 clears the PLC's memory, as a cold start does
  Trace: 0, // 1 prints every write
  Port: 4840,
  ScalePpm: 0, // a real number is given back so much too low, as by a server that scales its tags
  MessageBytes: 80, // a longer message is refused
};
// Setting any of these is a download, which builds the variables anew and keeps the sessions.
const PROGRAM = {
  Block: "Press", // the name of the object that holds the variables
  FirstId: 0, // above zero, the node ids are numbers from this one on, in the order of TYPES
  Swap: "", // two variables that exchange their node ids, as in MeltTemp,Speed
  Remove: "", // a variable that is left out
  SpeedType: "Float",
  Declare: 0, // 1 gives Message the property MaxStringLength
};

const [folder, ...startWith] = process.argv.slice(2);
if (!folder) throw new Error("usage: node press.mjs FOLDER [NAME=VALUE ...]");
const file = (name) => resolve(folder, name);
const retained = existsSync(file("memory.json")) ? readFileSync(file("memory.json"), "utf8") : "{}";
const plc = { ...BLANK, ...PANEL, ...PROGRAM, ...JSON.parse(retained) };
let shotEnds;
let download;

function set(values) {
  Object.assign(plc, values);
  writeFileSync(file("memory.new"), JSON.stringify(plc));
  renameSync(file("memory.new"), file("memory.json"));
}

function operate(assignments) {
  const values = {};
  for (const [name, value] of assignments.map((each) => each.split("="))) {
    if (name in plc) values[name] = typeof plc[name] === "string" ? value : Number(value);
    else console.error(`There is no variable ${name}`);
  }
  const { Forget, ...rest } = values;
  const before = { ...plc };
  set(Forget ? { ...BLANK, ...rest } : rest);
  if (Object.keys(PROGRAM).some((name) => plc[name] !== before[name])) download?.();
  if (plc.Trace) console.log("Set:", ...assignments);
}

const STEPS = {
  idle() {
    if (plc.Order <= 0) return;
    set({ Resin: plc.Hopper, Request: Math.max(plc.Ready, plc.Stored) + 1, Step: "asking" });
  },
  asking() {
    if (plc.Ready !== plc.Request || plc.Label === 0) return;
    set({ Order: plc.Order - 1, Step: "moulding" });
    shotEnds = Date.now() + plc.ShotMs;
  },
  moulding() {
    if (Date.now() < shotEnds) return;
    const { Label, MeltTemp, Cooling } = plc;
    const ActualSpeed = Math.fround((plc.Speed * plc.Override) / 100);
    const packing = 0.02 * (MeltTemp - 230) + 0.012 * (ActualSpeed - 70) - 0.25 * (plc.Lot - 1);
    const scatter = 0.04 * normal(`part ${Label}`) + 0.015 * normal(`batch ${plc.Batch}`);
    const Weight = Math.round(100 * (50 + packing + scatter)) / 100;
    const [temp, speed] = [MeltTemp, ActualSpeed].map((value) => +value.toPrecision(7));
    const short = MeltTemp + ActualSpeed / 4 < 225; // a cold, slow shot does not fill the mould
    console.log(
      `Part ${Label}: ${temp} C, ${speed} mm/s, ${Cooling} s:`,
      short ? "short shot" : `${Weight} g`,
    );
    finish(short ? FAILED : MADE, { ActualSpeed, Weight });
  },
  reporting() {
    if (plc.Stored === plc.Done) set({ Step: "idle" });
  },
};

/** A standard normal number that depends only on the seed, so that a run can be repeated. */
function normal(seed) {
  const bytes = createHash("sha256").update(seed).digest();
  const [u, v] = [0, 4].map((at) => (bytes.readUInt32BE(at) + 0.5) / 2 ** 32);
  return Math.sqrt(-2 * Math.log(u)) * Math.cos(2 * Math.PI * v);
}

function finish(Outcome, readings = {}) {
  set({ ...readings, Outcome, Done: plc.Request, Step: "reporting" });
}

function nodeIdOf(name) {
  const pair = plc.Swap.split(",");
  const place = pair.includes(name) ? pair.find((other) => other !== name) : name;
  return plc.FirstId ? `i=${plc.FirstId + Object.keys(TYPES).indexOf(place)}` : `s=${place}`;
}

function addVariable(namespace, parent, name) {
  const dataType = name === "Speed" ? plc.SpeedType : TYPES[name];
  const given = () => (TYPES[name] === "Float" ? plc[name] * (1 - plc.ScalePpm / 1e6) : plc[name]);
  const value = { get: () => new opcua.Variant({ dataType, value: given() }) };
  if (name in FROM_BRIDGE) {
    value.set = ({ value }) => {
      if (name === "Message" && Buffer.byteLength(value ?? "") > plc.MessageBytes) {
        return opcua.StatusCodes.BadOutOfRange;
      }
      if (plc.Trace) console.log(`Written: ${name}=${value}`);
      set({ [name]: name === "Speed" ? Math.min(value, plc.SpeedLimit) : value });
      return opcua.StatusCodes.Good;
    };
  }
  const access = value.set ? "CurrentRead | CurrentWrite" : "CurrentRead";
  const variable = namespace.addVariable({
    componentOf: parent,
    nodeId: nodeIdOf(name),
    browseName: name,
    dataType,
    accessLevel: access,
    userAccessLevel: access,
    minimumSamplingInterval: SCAN_MS,
    value,
  });
  if (name === "Message" && plc.Declare) {
    namespace.addVariable({
      propertyOf: variable,
      nodeId: "s=Message.MaxStringLength",
      browseName: { name: "MaxStringLength", namespaceIndex: 0 },
      dataType: "UInt32",
      minimumSamplingInterval: SCAN_MS,
      value: { get: () => new opcua.Variant({ dataType: "UInt32", value: plc.MessageBytes }) },
    });
  }
}

async function serve() {
  const trusted = new opcua.OPCUACertificateManager({ rootFolder: file("pki") });
  await trusted.initialize();
  await trusted.trustCertificate(new X509Certificate(readFileSync(file("bridge.pem"))).raw);
  const { PRESS_PASSWORD: password, PRESS_INSECURE: insecure } = process.env;
  const { None, Sign, SignAndEncrypt } = opcua.MessageSecurityMode;
  const server = new opcua.OPCUAServer({
    host: "127.0.0.1",
    hostname: "127.0.0.1",
    port: plc.Port,
    registerServerMethod: opcua.RegisterServerMethod.HIDDEN,
    serverInfo: { applicationUri: "urn:example:press" },
    certificateFile: file("press.pem"),
    privateKeyFile: file("press.key"),
    serverCertificateManager: trusted,
    userCertificateManager: trusted,
    securityModes: insecure ? [None] : [Sign, SignAndEncrypt],
    allowAnonymous: !password,
    userManager: { isValidUser: (user, given) => user === "bridge" && given === password },
  });
  await server.initialize();
  const { addressSpace } = server.engine;
  const namespace = addressSpace.registerNamespace("urn:example:press:program");
  let block;
  download = () => {
    if (block) addressSpace.deleteNode(block);
    block = namespace.addObject({
      organizedBy: addressSpace.rootFolder.objects,
      nodeId: "s=Block",
      browseName: plc.Block,
    });
    for (const name of Object.keys(TYPES)) {
      if (name !== plc.Remove) addVariable(namespace, block, name);
    }
  };
  download();
  await server.start();
  console.log(`Serving ${server.getEndpointUrl()}`);
}

operate(startWith);
if (plc.Step === "moulding") finish(ABANDONED); // the power failed during the shot
await serve();
createInterface({ input: process.stdin }).on("line", (line) => operate(line.match(/\S+/g) ?? []));
setInterval(() => STEPS[plc.Step](), SCAN_MS);
