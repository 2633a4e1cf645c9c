package dev.thaw.demo;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.SplittableRandom;
import org.apache.kafka.clients.producer.ProducerRecord;

/** Made-up customers, accounts and transactions as JSON, the same for the same seed. */
final class BankData {
  static final int CUSTOMERS = 1_000_000;
  static final int ACCOUNTS = 10_000;
  static final int TRANSACTIONS = 500_000;

  static final int BRANCHES = 50;
  private static final JsonNodeFactory JSON = JsonNodeFactory.instance;
  private static final long OPENED = Instant.parse("2023-01-01T00:00:00Z").toEpochMilli();
  private static final List<String> SEGMENTS =
      List.of("retail", "retail", "retail", "student", "business", "private");
  private static final List<String> COUNTRIES =
      List.of("DE", "FR", "GB", "IN", "JP", "KE", "BR", "US");
  private static final List<String> ACCOUNT_TYPES =
      List.of("current", "current", "savings", "credit");
  private static final List<String> CATEGORIES =
      List.of("groceries", "rent", "travel", "fuel", "salary", "dining", "transfer");

  private final SplittableRandom random;

  BankData(long seed) {
    random = new SplittableRandom(seed);
  }

  ProducerRecord<String, String> customer(long id) {
    long time = OPENED + id * 30_000;
    ObjectNode customer =
        JSON.objectNode()
            .put("customer_id", id)
            .put("email", "customer" + id + "@example.com")
            .put("segment", pick(SEGMENTS))
            .put("country", pick(COUNTRIES))
            .put("credit_score", random.nextInt(300, 851))
            .put("joined_at", Instant.ofEpochMilli(time).toString());
    return record("customers", id, time, customer);
  }

  ProducerRecord<String, String> account(long id) {
    long time = OPENED + id * 3_000_000;
    ObjectNode account =
        JSON.objectNode()
            .put("account_id", id)
            .put("customer_id", random.nextLong(id * (CUSTOMERS / ACCOUNTS) + 1))
            .put("branch_id", random.nextInt(BRANCHES))
            .put("type", pick(ACCOUNT_TYPES))
            .put("opened_at", Instant.ofEpochMilli(time).toString());
    return record("accounts", id, time, account);
  }

  ProducerRecord<String, String> transaction(long id, long time) {
    int account = random.nextInt(ACCOUNTS);
    ObjectNode transaction =
        JSON.objectNode()
            .put("transaction_id", id)
            .put("account_id", account)
            .put("amount_cents", random.nextInt(100, 50_000))
            .put("category", pick(CATEGORIES))
            .put("made_at", Instant.ofEpochMilli(time).toString());
    return record("transactions", account, time, transaction);
  }

  /** Past transactions are a minute apart, from when all accounts are open. */
  static long transactionTime(long id) {
    return OPENED + Duration.ofDays(365).toMillis() + id * 60_000;
  }

  private String pick(List<String> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  private static ProducerRecord<String, String> record(
      String topic, long key, long time, ObjectNode value) {
    return new ProducerRecord<>(topic, null, time, String.valueOf(key), value.toString());
  }
}
