package dev.thaw.app.doctor;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.thaw.proxy.cluster.StandInTopics;
import dev.thaw.proxy.route.served.ServedTopic;
import dev.thaw.storage.archive.settings.ArchiveSettings;
import dev.thaw.storage.failure.ErrorCauses;
import dev.thaw.storage.kafka.AdminFutures;
import dev.thaw.storage.kafka.KafkaTopic;
import dev.thaw.storage.table.layout.TopicIdentity;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ConsumerGroupDescription;
import org.apache.kafka.clients.admin.CreateTopicsOptions;
import org.apache.kafka.clients.admin.DescribeConsumerGroupsOptions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.errors.GroupAuthorizationException;

/** Checks that Kafka has a topic, and gives Thaw's own user the rights that it needs there. */
record TopicCheck(Admin admin, DoctorReport report, ServedTopic topic) {

  /** Returns the topic's identity, or empty for a table topic or after a failure. */
  Optional<TopicIdentity> run(Optional<ArchiveSettings> archive) {
    if (topic.hasStandIn()) {
      report.run(() -> standIn(admin, report, topic.name()));
      return Optional.empty();
    }
    return report.attempt(() -> checkTopic(archive));
  }

  static void group(Admin admin, DoctorReport report, String group) {
    DescribeConsumerGroupsOptions options =
        new DescribeConsumerGroupsOptions().includeAuthorizedOperations(true).timeoutMs(5000);
    boolean refused;
    try {
      Map<String, ConsumerGroupDescription> groups =
          AdminFutures.get(
              admin.describeConsumerGroups(List.of(group), options).all(), "describe the group");
      Set<AclOperation> allowed = requireNonNull(groups.get(group)).authorizedOperations();
      refused = allowed != null && !allowed.contains(AclOperation.READ);
    } catch (IllegalStateException e) {
      // A group that has no members yet is not found, which is not a refusal.
      refused = ErrorCauses.isA(GroupAuthorizationException.class, e);
    }
    if (refused) {
      report.fail(
          "Thaw's own user may not READ group %s, which its archivers share. Allow that", group);
    }
  }

  private TopicIdentity checkTopic(Optional<ArchiveSettings> archive) {
    String name = topic.name();
    String action =
        "describe topic %s. Create it, or allow Thaw's own user to DESCRIBE it. To bring a deleted topic back, use `source: table`"
            .formatted(name);
    TopicDescription description = KafkaTopic.withRights(admin, name, action);
    Set<AclOperation> missing = EnumSet.noneOf(AclOperation.class);
    archive.ifPresent(
        settings -> {
          missing.addAll(List.of(AclOperation.READ, AclOperation.DESCRIBE_CONFIGS));
          settings.trim().ifPresent(rule -> missing.add(AclOperation.DELETE));
        });
    missing.removeAll(requireNonNullElse(description.authorizedOperations(), Set.copyOf(missing)));
    if (missing.isEmpty()) {
      report.ok(
          "Kafka has it, and allows what Thaw needs. Partitions: %d",
          description.partitions().size());
    } else {
      report.fail("Thaw's own user lacks %s on it, which `archive` needs. Allow that", missing);
    }
    KafkaTopic.leaderless(description)
        .ifPresent(
            partition ->
                report.fail(
                    "partition %d has no leader. Bring one of its brokers back", partition));
    if (Uuid.ZERO_UUID.equals(description.topicId())) {
      report.warn(
          "the brokers give it no topic id, so Thaw never trims it, and may not notice if it is"
              + " re-created. Upgrade them to Kafka 2.8 or later");
    }
    return new TopicIdentity(
        AdminFutures.get(admin.describeCluster().clusterId(), "describe the cluster"),
        name,
        description.topicId());
  }

  static void standIn(Admin admin, DoctorReport report, String name) {
    StandInTopics standIns = new StandInTopics(admin, () -> true);
    StandInTopics.State state = standIns.describe(name).join();
    if (state.holdsData()) {
      report.fail("%s", StandInTopics.TAKEN);
    } else if (state.partitions() > 0) {
      report.ok("Kafka has its empty stand-in. Partitions: %d", state.partitions());
      if (!standIns.refusesRecords(name).exceptionally(hidden -> true).join()) {
        report.warn(
            "a producer that goes around Thaw can write to the stand-in, and then it is passed"
                + " through. Set max.message.bytes=1 on it");
      }
    } else {
      NewTopic standIn = new NewTopic(name, Optional.of(1), Optional.empty());
      AdminFutures.get(
          admin.createTopics(List.of(standIn), new CreateTopicsOptions().validateOnly(true)).all(),
          "create an empty topic of this name. Allow Thaw's own user to CREATE it, or create it"
              + " yourself");
      report.ok("`thaw serve` may create its empty stand-in in Kafka");
    }
  }
}
