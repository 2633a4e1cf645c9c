package dev.thaw.integration.support;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.summarizingLong;
import static org.assertj.core.api.Assertions.assertThat;

import dev.thaw.testkit.KafkaCluster;
import dev.thaw.testkit.LakeTable;
import dev.thaw.testkit.TestSchemas;
import dev.thaw.testkit.TestTopic;
import java.time.Instant;
import java.time.LocalDate;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/**
 * The demo's four tables in small: customers in Iceberg only, accounts in Kafka only, branches that
 * never were a topic, and transactions on both sides.
 */
public final class SmallBank {
  public static final String TABLES = "tables: [lake.branches]";

  /** The transactions below each of these: gone from Kafka, in each commit, and all. */
  public static final int TRIMMED = 30;

  static final int FIRST_COMMIT = 40;
  public static final int ARCHIVED = 70;
  public static final int TRANSACTIONS = 100;

  private static final int CUSTOMERS = 7;
  private static final int ACCOUNTS = 11;
  private static final List<String> CITIES = List.of("Berlin", "Lyon", "Pune");
  private static final List<String> SEGMENTS = List.of("retail", "student");

  private SmallBank() {}

  /** Fills Kafka and the warehouse, and lists the topics. The config needs {@link #TABLES} too. */
  public static void open(KafkaCluster kafka, TestThaw thaw) {
    TestTopic customers = kafka.newTopic("customers", 1);
    TestTopic accounts = kafka.newTopic("accounts", 2);
    TestTopic transactions = kafka.newTopic("transactions", 2);
    thaw.topic(customers, "value: json, sql: {name: customers}, " + TestThaw.TRIM)
        .topic(accounts, "value: json, sql: {name: accounts}, source: kafka")
        .topic(
            transactions,
            "value: json, sql: {name: transactions}, archive: {trim-kafka: {keep-records: %d}}"
                .formatted((ARCHIVED - TRIMMED) / 2));
    LakeTable.create(
            thaw.newCatalog(),
            "lake.branches",
            TestSchemas.of("branch_id int, name string, city string, opened_on date"))
        .append(IntStream.range(0, CITIES.size()).mapToObj(SmallBank::branch).toList());
    send(customers, 0, CUSTOMERS, SmallBank::customer);
    send(accounts, 0, ACCOUNTS, SmallBank::account);
    send(transactions, 0, FIRST_COMMIT, SmallBank::transaction);
    thaw.archive();
    send(transactions, FIRST_COMMIT, ARCHIVED, SmallBank::transaction);
    thaw.archive();
    send(transactions, ARCHIVED, TRANSACTIONS, SmallBank::transaction);
    assertThat(customers.starts()).isEqualTo(customers.ends());
    assertThat(transactions.starts()).containsOnly(TRIMMED / 2L);
  }

  /** What the join of all four must give: city, segment, transactions and their cents, sorted. */
  public static List<String> spending() {
    return IntStream.range(0, TRANSACTIONS)
        .boxed()
        .collect(
            groupingBy(
                id -> CITIES.get(branchOf(accountOf(id))) + " " + segmentOf(ownerOf(accountOf(id))),
                summarizingLong(SmallBank::cents)))
        .entrySet()
        .stream()
        .map(
            group ->
                "%s %d %d"
                    .formatted(
                        group.getKey(), group.getValue().getCount(), group.getValue().getSum()))
        .sorted()
        .toList();
  }

  static int accountOf(int transaction) {
    return transaction * 3 % ACCOUNTS;
  }

  static long cents(int transaction) {
    return 100 + (long) transaction * transaction;
  }

  static Instant time(int id) {
    return Instant.parse("2024-01-01T00:00:00Z").plusSeconds(60L * id);
  }

  private static int ownerOf(int account) {
    return account * 2 % CUSTOMERS;
  }

  private static int branchOf(int account) {
    return account % CITIES.size();
  }

  private static String segmentOf(int customer) {
    return SEGMENTS.get(customer % SEGMENTS.size());
  }

  private static Map<String, Object> branch(int id) {
    String city = CITIES.get(id);
    return Map.of(
        "branch_id", id, "name", city + " 1", "city", city, "opened_on", LocalDate.of(1990, 1, 1));
  }

  private static String customer(int id) {
    return """
    {"customer_id": %d, "email": "customer%1$d@example.com", "segment": "%s", "country": "KE",
     "credit_score": 700, "joined_at": "%s"}
    """
        .formatted(id, segmentOf(id), time(id));
  }

  private static String account(int id) {
    return """
    {"account_id": %d, "customer_id": %d, "branch_id": %d, "type": "current", "opened_at": "%s"}
    """
        .formatted(id, ownerOf(id), branchOf(id), time(id));
  }

  private static String transaction(int id) {
    return """
    {"transaction_id": %d, "account_id": %d, "amount_cents": %d, "category": "fuel",
     "made_at": "%s"}
    """
        .formatted(id, accountOf(id), cents(id), time(id));
  }

  private static void send(TestTopic topic, int from, int to, IntFunction<String> json) {
    topic.send(
        IntStream.range(from, to)
            .mapToObj(
                id ->
                    topic.record(
                        id % topic.partitionCount(),
                        time(id).toEpochMilli(),
                        json.apply(id).getBytes(UTF_8)))
            .toList());
  }
}
