// Prints records with KafkaJS. Client.java describes the arguments and the output.
//
// Usage: read_kafkajs.cjs KAFKAJS_FOLDER BOOTSTRAP TOPIC COUNT START VALUE

const { randomUUID } = require("node:crypto");

const [library, bootstrap, topic, count, start, value] = process.argv.slice(2);
const { Kafka, logLevel } = require(library);

/** @param {Buffer | null} data */
function sized(data) {
  return data === null ? "-1:" : `${data.length}:${data}`;
}

/** @param {{admin: Function}} kafka */
async function offsetsForTime(kafka) {
  const admin = kafka.admin();
  await admin.connect();
  const found = await admin.fetchTopicOffsetsByTimestamp(topic, Number(value));
  await admin.disconnect();
  return found;
}

async function main() {
  const kafka = new Kafka({
    clientId: "reader",
    brokers: [bootstrap],
    logLevel: logLevel.WARN,
    logCreator: () => (entry) => console.error(entry.log),
  });
  const inGroup = start === "group";
  const seeks = start === "time" ? await offsetsForTime(kafka) : [];

  // KafkaJS cannot read without a group, and waits out its last fetch before it leaves.
  const consumer = kafka.consumer({ groupId: inGroup ? value : randomUUID(), maxWaitTimeInMs: 200 });
  await consumer.connect();
  await consumer.subscribe({ topics: [topic], fromBeginning: true });

  const positions = new Map();
  let left = Number(count);
  await new Promise((resolve, reject) => {
    consumer.on(consumer.events.CRASH, ({ payload }) => payload.restart || reject(payload.error));
    const eachMessage = async ({ partition, message }) => {
      if (left > 0) {
        const headers = Object.entries(message.headers).map(([name, data]) => `${name}=${data}`);
        const fields = [message.offset, message.timestamp, sized(message.key), sized(message.value)];
        console.log(`${partition} ${fields.join(" ")} [${headers}]`);
        positions.set(partition, String(BigInt(message.offset) + 1n));
        left -= 1;
      }
      if (left === 0) {
        resolve();
      }
    };
    consumer.run({ autoCommit: false, eachMessage }).catch(reject);
    for (const { partition, offset } of seeks) {
      consumer.seek({ topic, partition, offset });
    }
  });
  if (inGroup) {
    await consumer.commitOffsets([...positions].map(([partition, offset]) => ({ topic, partition, offset })));
  }
  await consumer.disconnect();
}

main().catch((error) => {
  console.error(error);
  process.exit(1);
});
