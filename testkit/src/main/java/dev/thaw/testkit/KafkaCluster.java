package dev.thaw.testkit;

import static java.util.Objects.requireNonNull;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.io.StringReader;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.IntStream;
import kafka.server.KafkaConfig;
import kafka.server.KafkaRaftServer;
import kafka.tools.StorageTool;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.CreateTopicsResult;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.BrokerIdNotRegisteredException;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;

/**
 * Real KRaft brokers in this JVM, on loopback, with ids from 1. Node 1 is also the controller. The
 * plain listener may do anything. On the SASL listener ACLs apply, except to the user "thaw".
 */
public final class KafkaCluster implements AutoCloseable {
  private static final int MAX_BROKERS = 4;

  /** Cuts the delays that tests would sit out. The benchmark's broker keeps Kafka's defaults. */
  private static final Map<String, String> SHORT_DELAYS =
      Map.of(
          "controller.quorum.append.linger.ms", "0",
          "group.consumer.assignment.interval.ms", "0",
          "group.share.assignment.interval.ms", "0",
          "group.share.min.heartbeat.interval.ms", "200",
          "group.share.heartbeat.interval.ms", "200",
          "group.streams.assignment.interval.ms", "0",
          "group.streams.initial.rebalance.delay.ms", "0",
          "group.streams.min.heartbeat.interval.ms", "200",
          "group.streams.heartbeat.interval.ms", "200");

  private static @Nullable KafkaCluster shared;

  private final Path folder;
  private final String clusterId = Uuid.randomUuid().toString();
  private final int firstPort = FreePorts.take(3 * MAX_BROKERS + 1);
  private final Map<String, String> tls;
  private final Map<Integer, KafkaRaftServer> brokers = new TreeMap<>(Comparator.reverseOrder());
  private final Set<Integer> stopped = new HashSet<>();
  private final Map<String, String> overrides = new HashMap<>();
  private final Admin admin;
  private @Nullable ChildProcess process;

  public KafkaCluster(int size) {
    this(size, Map.of());
  }

  /**
   * If {@code tls} has a broker's {@code ssl.*} properties, the SASL listener uses TLS and also
   * takes unsigned OAuth tokens. A third listener then needs a client certificate, and lets CN=thaw
   * do anything.
   */
  public KafkaCluster(int size, Map<String, String> tls) {
    this.tls = tls;
    try {
      folder = Files.createTempDirectory("thaw-kafka");
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    IntStream.rangeClosed(1, size).forEach(this::startBroker);
    admin = Admin.create(Map.of("bootstrap.servers", bootstrap()));
  }

  /**
   * Starts one broker with these further properties in a JVM of its own, so that its CPU time can
   * be measured.
   */
  public static KafkaCluster inOwnProcess(Map<String, String> properties) throws IOException {
    KafkaCluster cluster = new KafkaCluster(0);
    cluster.overrides.putAll(properties);
    String plain = "PLAINTEXT://" + cluster.bootstrap();
    cluster.overrides.putAll(
        Map.of(
            "listener.security.protocol.map",
            "PLAINTEXT:PLAINTEXT,RELAYED:PLAINTEXT,CONTROLLER:PLAINTEXT",
            "listeners",
            "%s,RELAYED://127.0.0.1:%d,CONTROLLER://127.0.0.1:%d"
                .formatted(plain, cluster.relayedPort(), cluster.firstPort),
            "advertised.listeners",
            plain + ",RELAYED://127.0.0.1:" + cluster.relayPort()));
    cluster.process =
        ChildProcess.java(List.of("-Xms1g", "-Xmx1g"), "kafka.Kafka", cluster.format(1).toString());
    get(cluster.admin.describeCluster().nodes());
    return cluster;
  }

  /**
   * A broker in its own process also listens here, and tells such clients to use {@link
   * #relayPort}.
   */
  public int relayedPort() {
    return port(1) + 1;
  }

  /** Is free for a relay in front of {@link #relayedPort}. */
  public int relayPort() {
    return port(1) + 2;
  }

  public ChildProcess process() {
    return requireNonNull(process);
  }

  /** Returns the broker that all tests in this JVM share. */
  public static synchronized KafkaCluster shared() {
    if (shared == null) {
      KafkaCluster cluster = new KafkaCluster(1);
      Runtime.getRuntime().addShutdownHook(new Thread(cluster::close));
      shared = cluster;
    }
    return shared;
  }

  public String bootstrap() {
    return "127.0.0.1:" + port(1);
  }

  public String saslBootstrap() {
    return "127.0.0.1:" + (port(1) + 1);
  }

  public String mutualTlsBootstrap() {
    return "127.0.0.1:" + (port(1) + 2);
  }

  public int port(int nodeId) {
    return firstPort + 3 * nodeId - 2;
  }

  public Admin admin() {
    return admin;
  }

  /** Returns the client properties that log in as "thaw", "alice" or "mallory". */
  public static Map<String, Object> login(String user) {
    return Map.of(
        "security.protocol", "SASL_PLAINTEXT",
        "sasl.mechanism", "PLAIN",
        "sasl.jaas.config",
            "org.apache.kafka.common.security.plain.PlainLoginModule required username=\"%s\" password=\"%s-secret\";"
                .formatted(user, user));
  }

  /** Creates a topic whose name starts with {@code prefix}, and waits until it has leaders. */
  public TestTopic newTopic(String prefix, int partitions, Map<String, String> configs) {
    String name = prefix + "-" + Long.toHexString(ThreadLocalRandom.current().nextLong());
    return create(new NewTopic(name, partitions, (short) 1).configs(configs));
  }

  public TestTopic newTopic(String prefix, int partitions) {
    return newTopic(prefix, partitions, Map.of());
  }

  public TestTopic create(NewTopic topic) {
    CreateTopicsResult created = admin.createTopics(List.of(topic));
    return withLeaders(
        new TestTopic(
            this,
            topic.name(),
            get(created.topicId(topic.name())),
            get(created.numPartitions(topic.name()))));
  }

  /** Waits for a topic that something else creates. */
  public TestTopic topic(String name) {
    TopicDescription found =
        await()
            .pollDelay(Duration.ZERO)
            .ignoreExceptions()
            .until(new TestTopic(this, name, Uuid.ZERO_UUID, 0)::describe, Objects::nonNull);
    return withLeaders(new TestTopic(this, name, found.topicId(), found.partitions().size()));
  }

  private static TestTopic withLeaders(TestTopic result) {
    await()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(10))
        .atMost(Duration.ofSeconds(60))
        .ignoreExceptions()
        .until(() -> result.id().equals(result.describe().topicId()) && !result.ends().isEmpty());
    return result;
  }

  public void startBroker(int nodeId) {
    if (stopped.remove(nodeId)) {
      endSession(nodeId);
    }
    format(nodeId);
    Properties properties = properties(nodeId);
    properties.putAll(SHORT_DELAYS);
    KafkaRaftServer server =
        new KafkaRaftServer(KafkaConfig.fromProps(properties, false), Time.SYSTEM);
    server.startup();
    brokers.put(nodeId, server);
  }

  /** Starts a broker in a process of its own, which a test can kill. The caller must close it. */
  public ChildProcess spawnBroker(int nodeId) throws IOException {
    return ChildProcess.java(
        List.of("-Xmx512m", "-XX:TieredStopAtLevel=1"), "kafka.Kafka", format(nodeId).toString());
  }

  public void stopBroker(int nodeId) {
    KafkaRaftServer server = requireNonNull(brokers.remove(nodeId));
    server.shutdown();
    server.awaitShutdown();
    stopped.add(nodeId);
  }

  @Override
  public void close() {
    admin.close(Duration.ZERO);
    List.copyOf(brokers.keySet()).forEach(this::stopBroker);
    try {
      if (process != null) {
        process.close();
      }
      Utils.delete(folder.toFile());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public static <T> T get(KafkaFuture<T> future) {
    return future.toCompletionStage().toCompletableFuture().join();
  }

  /** The controller would refuse a restarted broker until its old session expired, after 9 s. */
  private void endSession(int nodeId) {
    try {
      get(admin.unregisterBroker(nodeId).all());
    } catch (CompletionException e) {
      if (!(e.getCause() instanceof BrokerIdNotRegisteredException)) {
        throw e;
      }
    }
  }

  /** Returns the file of the broker's properties. */
  private Path format(int nodeId) {
    Path file = folder.resolve(nodeId + ".properties");
    try (Writer out = Files.newBufferedWriter(file)) {
      properties(nodeId).store(out, null);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    StorageTool.execute(
        new String[] {"format", "--ignore-formatted", "-t", clusterId, "-c", file.toString()},
        new PrintStream(OutputStream.nullOutputStream()));
    return file;
  }

  private Properties properties(int nodeId) {
    String listeners =
        "PLAINTEXT://127.0.0.1:%d,SASL://127.0.0.1:%d".formatted(port(nodeId), port(nodeId) + 1);
    Properties properties = new Properties();
    try {
      properties.load(
          new StringReader(
              """
              listener.security.protocol.map=PLAINTEXT:PLAINTEXT,SASL:SASL_PLAINTEXT,CONTROLLER:PLAINTEXT
              controller.listener.names=CONTROLLER
              listener.name.sasl.sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256
              listener.name.sasl.plain.sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required \
                user_thaw="thaw-secret" user_alice="alice-secret" user_mallory="mallory-secret";
              listener.name.sasl.scram-sha-256.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;
              listener.name.sasl.scram-sha-256.connections.max.reauth.ms=1500
              authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer
              super.users=User:ANONYMOUS;User:thaw
              replica.selector.class=org.apache.kafka.common.replica.RackAwareReplicaSelector
              auto.create.topics.enable=false
              auto.leader.rebalance.enable=false
              offsets.topic.replication.factor=1
              offsets.topic.num.partitions=1
              transaction.state.log.replication.factor=1
              transaction.state.log.min.isr=1
              transaction.state.log.num.partitions=1
              share.coordinator.state.topic.replication.factor=1
              share.coordinator.state.topic.min.isr=1
              share.coordinator.state.topic.num.partitions=1
              group.initial.rebalance.delay.ms=0
              group.consumer.min.heartbeat.interval.ms=200
              group.consumer.heartbeat.interval.ms=200
              broker.heartbeat.interval.ms=300
              message.max.bytes=16777216
              log.retention.ms=-1
              log.message.timestamp.after.max.ms=9223372036854775807
              log.initial.task.delay.ms=100
              log.cleaner.backoff.ms=100
              log.cleaner.dedupe.buffer.size=4194304
              log.index.size.max.bytes=1048576
              """));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    if (!tls.isEmpty()) {
      listeners += ",MUTUAL://127.0.0.1:" + (port(nodeId) + 2);
      secure(properties);
    }
    properties.setProperty("node.id", String.valueOf(nodeId));
    properties.setProperty("broker.rack", "rack" + nodeId);
    properties.setProperty("process.roles", nodeId == 1 ? "broker,controller" : "broker");
    properties.setProperty("controller.quorum.voters", "1@127.0.0.1:" + firstPort);
    properties.setProperty(
        "listeners", listeners + (nodeId == 1 ? ",CONTROLLER://127.0.0.1:" + firstPort : ""));
    properties.setProperty("advertised.listeners", listeners);
    properties.setProperty("log.dirs", folder.resolve("broker" + nodeId).toString());
    properties.putAll(overrides);
    return properties;
  }

  private void secure(Properties properties) {
    properties.putAll(tls);
    properties.putAll(
        Map.of(
            "listener.security.protocol.map",
                "PLAINTEXT:PLAINTEXT,SASL:SASL_SSL,MUTUAL:SSL,CONTROLLER:PLAINTEXT",
            "listener.name.mutual.ssl.client.auth", "required",
            "listener.name.sasl.sasl.enabled.mechanisms", "PLAIN,SCRAM-SHA-256,OAUTHBEARER",
            "listener.name.sasl.oauthbearer.connections.max.reauth.ms", "1500",
            "listener.name.sasl.oauthbearer.sasl.jaas.config",
                "org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required"
                    + " unsecuredLoginStringClaim_sub=\"thaw\";",
            "super.users", "User:ANONYMOUS;User:thaw;User:CN=thaw"));
  }
}
