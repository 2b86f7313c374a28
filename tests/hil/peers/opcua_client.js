// node-opcua's client. A step with a type is a write, and one without is a read.
//   node opcua_client.js '{"url", "folder", "namespace", "steps": [{"tag", "type", "value"}]}'
const ua = require("node-opcua");

const setup = JSON.parse(process.argv[2]);

async function takeSteps(session) {
  const index = (await session.readNamespaceArray()).indexOf(setup.namespace);
  const results = [];
  for (const { tag, type, value } of setup.steps) {
    const place = { nodeId: `ns=${index};s=${tag}`, attributeId: ua.AttributeIds.Value };
    if (type) {
      const status = await session.write({ ...place, value: { value: { dataType: type, value } } });
      results.push([status.name]);
    } else {
      const data = await session.read(place);
      results.push([data.statusCode.name, ua.DataType[data.value.dataType], data.value.value]);
    }
  }
  return results;
}

ua.OPCUAClient.create({
  connectionStrategy: { maxRetry: 0 },
  clientCertificateManager: new ua.OPCUACertificateManager({ rootFolder: setup.folder }),
})
  .withSessionAsync(setup.url, takeSteps)
  .then((results) => process.stdout.write(`results ${JSON.stringify(results)}\n`, () => process.exit(0)))
  .catch((error) => {
    console.error(error);
    process.exit(1);
  });
