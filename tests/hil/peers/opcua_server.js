// A PLC on node-opcua, which prints each write as it came over the wire.
//   node opcua_server.js '{"port", "folder", "user", "password", "namespacesAhead"}'
const path = require("path");
const ua = require("node-opcua");

const setup = JSON.parse(process.argv[2]);
const file = (name) => path.join(setup.folder, name);
const store = (name) =>
  new ua.OPCUACertificateManager({
    rootFolder: file(name),
    automaticallyAcceptUnknownCertificate: true,
  });

function addTags(space) {
  for (let i = 0; i < setup.namespacesAhead; i++) space.registerNamespace(`urn:other:${i}`);
  const crane = space.registerNamespace("urn:test:crane");
  const add = (name, dataType, value, access = "CurrentRead | CurrentWrite") => {
    const tag = crane.addVariable({
      organizedBy: space.rootFolder.objects,
      nodeId: typeof name === "number" ? `i=${name}` : `s=${name}`,
      browseName: String(name),
      dataType,
      accessLevel: access,
      userAccessLevel: access,
    });
    if (value !== null) tag.setValueFromSource({ dataType, value });
    return tag;
  };
  for (const type of ["Float", "Double", "Int16"]) add(type, type, 0);
  add("Boolean", "Boolean", false);
  add("Text", "String", "hello");
  add("Unset", "Float", null);
  add("Position", "Double", 12.5, "CurrentRead");
  add("Index", "Int16", crane.index, "CurrentRead");
  add('"Drive";"Speed"', "Float", -0.25);
  add(7001, "Int16", -7);

  const onWrite = (tag, reply) => {
    tag.writeValue = (_context, data, _range, done) => reply(data.value.value, done);
  };
  const sensor = add("Sensor", "Float", 7, "CurrentRead");
  onWrite(add("BreakSensor", "Boolean", false), (broken, done) => {
    const status = broken ? ua.StatusCodes.BadSensorFailure : ua.StatusCodes.Good;
    sensor.setValueFromSource({ dataType: "Float", value: 7 }, status);
    done(null, ua.StatusCodes.Good);
  });
  onWrite(add("Refusing", "Int16", 0), (_, done) => done(null, ua.StatusCodes.BadOutOfRange));
}

async function main() {
  const server = new ua.OPCUAServer({
    host: "127.0.0.1",
    hostname: "127.0.0.1",
    port: setup.port,
    nodeset_filename: [ua.nodesets.standard],
    serverInfo: { applicationUri: "urn:test:server" },
    certificateFile: file("server.pem"),
    privateKeyFile: file("server-key.pem"),
    serverCertificateManager: store("servers"),
    userCertificateManager: store("users"),
    securityPolicies: ["None", "Basic256Sha256", "Aes128_Sha256_RsaOaep", "Aes256_Sha256_RsaPss"].map(
      (name) => ua.SecurityPolicy[name],
    ),
    securityModes: [ua.MessageSecurityMode.None, ua.MessageSecurityMode.SignAndEncrypt],
    userManager: {
      isValidUser: (user, password) => user === setup.user && password === setup.password,
    },
  });
  await server.initialize();
  addTags(server.engine.addressSpace);
  server.on("request", (request, channel) => {
    for (const { nodeId, value } of request.nodesToWrite ?? []) {
      const write = {
        tag: nodeId.value,
        type: ua.DataType[value.value.dataType],
        value: value.value.value,
        stamped: Boolean(value.sourceTimestamp || value.serverTimestamp),
        security: ua.MessageSecurityMode[channel.securityMode],
      };
      console.log("write", JSON.stringify(write));
    }
  });
  await server.start();
  console.log("ready");
}

main().catch((error) => {
  console.error(error);
  process.exit(1);
});
