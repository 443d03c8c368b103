// Reads and writes recordings with the MCAP project's own library, and Foxglove's CDR codec.
//
//     mcap_peer.cjs read FILE                    prints each message as a line of JSON
//     mcap_peer.cjs write FILE OUT COMPRESSION   writes FILE's frames as another camera's bag, in bgr8
const assert = require("node:assert");
const { execFileSync } = require("node:child_process");
const fs = require("node:fs");

const { parse } = require("@foxglove/rosmsg");
const { MessageReader, MessageWriter } = require("@foxglove/rosmsg2-serialization");
const { McapIndexedReader, McapStreamReader, McapWriter, TempBuffer } = require("@mcap/core");

const filter = (program, flags) => (input) => execFileSync(program, [flags], { input, maxBuffer: Infinity });
const decompressHandlers = { zstd: filter("zstd", "-dc") };
const definitionsOf = (schema) => parse(Buffer.from(schema.data).toString(), { ros2: true });

// The stream reader checks the order of records and the chunks' checksums, and the indexed one the summary.
async function* messagesOf(path) {
  const bytes = fs.readFileSync(path);
  const stream = new McapStreamReader({ decompressHandlers, validateCrcs: true });
  stream.append(bytes);
  let streamed = 0n;
  for (let record; (record = stream.nextRecord()); ) streamed += BigInt(record.type === "Message");
  assert(stream.done());

  const reader = await McapIndexedReader.Initialize({ readable: new TempBuffer(bytes), decompressHandlers });
  assert.equal(reader.header.profile, "ros2");
  assert.equal(reader.statistics.messageCount, streamed);
  for await (const metadata of reader.readMetadata()) assert(metadata.name.startsWith("kinectd"));
  for await (const message of reader.readMessages({ validateCrcs: true })) {
    const channel = reader.channelsById.get(message.channelId);
    const schema = reader.schemasById.get(channel.schemaId);
    const fields = new MessageReader(definitionsOf(schema)).readMessage(Uint8Array.from(message.data));
    yield { message, topic: channel.topic, schema, fields };
  }
}

function plain(key, value) {
  if (key === "stamp") return { sec: value.sec, nanosec: value.nsec };
  if (value instanceof Uint8Array) return Buffer.from(value).toString("hex");
  return ArrayBuffer.isView(value) ? Array.from(value) : value;
}

async function read(path) {
  for await (const { topic, fields } of messagesOf(path)) console.log(JSON.stringify({ topic, ...fields }, plain));
}

async function write(path, out, compression) {
  const writable = new TempBuffer();
  const compress = (chunk) => ({ compression, compressedData: filter(compression, "-c")(chunk) });
  const writer = new McapWriter({ writable, chunkSize: 5000, compressChunk: compress });
  await writer.start({ profile: "ros2", library: "mcap_peer" });
  const channels = new Map();
  for await (const { message, topic, schema, fields } of messagesOf(path)) {
    if (!/\/(depth|rgb)\//.test(topic)) continue;
    if (!channels.has(topic)) {
      const schemaId = await writer.registerSchema(schema);
      const channel = { topic: topic.replace("kinectd", "camera"), messageEncoding: "cdr", metadata: new Map() };
      channels.set(topic, await writer.registerChannel({ ...channel, schemaId }));
    }
    if (fields.encoding === "rgb8") {
      fields.encoding = "bgr8";
      fields.data = fields.data.map((_, i, rgb) => rgb[i + 2 - 2 * (i % 3)]);
    }
    const data = new MessageWriter(definitionsOf(schema)).writeMessage(fields);
    await writer.addMessage({ ...message, channelId: channels.get(topic), data });
  }
  await writer.end();
  fs.writeFileSync(out, writable.get());
}

({ read, write })[process.argv[2]](...process.argv.slice(3));
