package dev.thaw.integration.support;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.thaw.integration.clients.Client;
import dev.thaw.testkit.KafkaCluster;
import dev.thaw.testkit.TestTopic;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;

/** Users who come, change and go between their actions, and what a join of the two must give. */
public final class UserActions {
  private static final int PARTITIONS = 2;
  private static final int USERS = 40;

  public final TestTopic users;
  public final TestTopic actions;
  private final Random random = new Random(3);
  private final Map<Integer, @Nullable String> current = new HashMap<>();
  private final List<String> joined = new ArrayList<>();
  private long time = 1_700_000_000_000L;

  public UserActions(KafkaCluster kafka) {
    users = kafka.newTopic("users", PARTITIONS);
    actions = kafka.newTopic("actions", PARTITIONS);
  }

  /** One event in ten changes a user. Each topic first gets an aborted transaction. */
  public UserActions write(int events) {
    for (TestTopic topic : List.of(users, actions)) {
      topic.transaction(
          false,
          IntStream.range(0, USERS).mapToObj(user -> record(topic, user, "aborted")).toList());
    }
    List<ProducerRecord<byte[], byte[]>> changes = new ArrayList<>();
    List<ProducerRecord<byte[], byte[]>> done = new ArrayList<>();
    for (int i = 0; i < events; i++) {
      int user = random.nextInt(USERS);
      time++;
      if (random.nextInt(10) == 0) {
        String name = random.nextInt(8) == 0 ? null : "name" + time;
        current.put(user, name);
        changes.add(record(users, user, name));
      } else {
        done.add(record(actions, user, "action" + i));
        joined.add(
            "%d %d user%d: action%d by %s"
                .formatted(partition(user), time, user, i, current.get(user)));
      }
    }
    users.send(changes);
    actions.send(done);
    return this;
  }

  public List<String> joined() {
    return Client.byPartition(joined.stream());
  }

  private ProducerRecord<byte[], byte[]> record(TestTopic topic, int user, @Nullable String value) {
    return new ProducerRecord<>(
        topic.name(),
        partition(user),
        time,
        ("user" + user).getBytes(UTF_8),
        value == null ? null : value.getBytes(UTF_8));
  }

  /**
   * The one that the application's producer picks too, so that the output keeps the input's order.
   */
  private static int partition(int user) {
    return Utils.toPositive(Utils.murmur2(("user" + user).getBytes(UTF_8))) % PARTITIONS;
  }
}
