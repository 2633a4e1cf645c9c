package dev.thaw.storage.archive.trim;

import static dev.thaw.storage.kafka.AdminFutures.completable;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.stream.Collectors.toMap;

import dev.thaw.storage.failure.ErrorCauses;
import dev.thaw.storage.kafka.AdminFutures;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.BiPredicate;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.DescribeClusterOptions;
import org.apache.kafka.clients.admin.GroupListing;
import org.apache.kafka.clients.admin.ListConsumerGroupOffsetsResult;
import org.apache.kafka.clients.admin.ListConsumerGroupOffsetsSpec;
import org.apache.kafka.clients.admin.ListShareGroupOffsetsResult;
import org.apache.kafka.clients.admin.ListShareGroupOffsetsSpec;
import org.apache.kafka.clients.admin.SharePartitionOffsetInfo;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.GroupState;
import org.apache.kafka.common.GroupType;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.errors.GroupIdNotFoundException;

/**
 * The cluster's groups at one moment.
 *
 * @param areAllVisible false without Describe on the cluster, when brokers silently omit groups
 * @param unknown the groups that could not be described, each with the cause
 */
public record ClusterGroups(
    boolean areAllVisible,
    SortedMap<String, ReadingGroup> groups,
    SortedMap<String, Throwable> unknown) {
  private static final Set<GroupState> WITHOUT_MEMBERS = Set.of(GroupState.EMPTY, GroupState.DEAD);

  public static boolean hasMembers(GroupListing group) {
    return group.groupState().filter(WITHOUT_MEMBERS::contains).isEmpty();
  }

  /**
   * Asks about all groups of a kind at once, and blocks until each has an answer. The commits of a
   * stopped group do not count if they have {@code ownMark}.
   */
  static ClusterGroups ask(Admin admin, String ownMark) {
    ClusterGroups found = new ClusterGroups(areAllVisible(admin), new TreeMap<>(), new TreeMap<>());
    if (!found.areAllVisible) {
      return found;
    }
    Collection<GroupListing> listed = AdminFutures.get(admin.listGroups().all(), "list the groups");
    Map<String, CompletableFuture<Stream<String>>> assigned =
        assignedTopics(admin, listed.stream().filter(ClusterGroups::hasMembers).toList());
    Map<String, CompletableFuture<Map<TopicPartition, Long>>> committed =
        committedOffsets(
            admin,
            listed,
            (id, commit) -> assigned.containsKey(id) || !ownMark.equals(commit.metadata()));
    for (String id : committed.keySet()) {
      try {
        Stream<String> topics = assigned.getOrDefault(id, completedFuture(Stream.empty())).join();
        found.groups.put(id, ReadingGroup.of(topics, requireNonNull(committed.get(id)).join()));
      } catch (CompletionException e) {
        // A group that is not found was deleted a moment ago.
        if (!ErrorCauses.isA(GroupIdNotFoundException.class, e)) {
          found.unknown.put(id, e);
        }
      }
    }
    return found;
  }

  private static boolean areAllVisible(Admin admin) {
    DescribeClusterOptions options = new DescribeClusterOptions().includeAuthorizedOperations(true);
    Set<AclOperation> allowed =
        AdminFutures.get(
            admin.describeCluster(options).authorizedOperations(), "describe the cluster");
    return allowed == null || allowed.contains(AclOperation.DESCRIBE);
  }

  private static Map<String, CompletableFuture<Stream<String>>> assignedTopics(
      Admin admin, List<GroupListing> running) {
    Map<String, CompletableFuture<Stream<String>>> topics = new HashMap<>();
    // Connect's workers and others use groups for things other than reading.
    List<String> consumers =
        ids(
            running,
            group ->
                !isA(GroupType.SHARE, group)
                    && !isA(GroupType.STREAMS, group)
                    && group.protocol().equals("consumer"));
    collect(
        topics,
        admin.describeConsumerGroups(consumers).describedGroups(),
        group -> topicsOf(group.members(), member -> member.assignment().topicPartitions()));
    List<String> shares = ids(running, group -> isA(GroupType.SHARE, group));
    collect(
        topics,
        admin.describeShareGroups(shares).describedGroups(),
        group -> topicsOf(group.members(), member -> member.assignment().topicPartitions()));
    List<String> streams = ids(running, group -> isA(GroupType.STREAMS, group));
    collect(
        topics,
        admin.describeStreamsGroups(streams).describedGroups(),
        group -> group.subtopologies().stream().flatMap(part -> part.sourceTopics().stream()));
    return topics;
  }

  /** Asks groups of any protocol, since one that only commits, as Flink's does, has none. */
  private static Map<String, CompletableFuture<Map<TopicPartition, Long>>> committedOffsets(
      Admin admin, Collection<GroupListing> listed, BiPredicate<String, OffsetAndMetadata> counts) {
    Map<String, CompletableFuture<Map<TopicPartition, Long>>> offsets = new HashMap<>();
    List<String> others = ids(listed, group -> !isA(GroupType.SHARE, group));
    ListConsumerGroupOffsetsResult commits =
        admin.listConsumerGroupOffsets(
            others.stream().collect(toMap(id -> id, id -> new ListConsumerGroupOffsetsSpec())));
    for (String id : others) {
      Predicate<OffsetAndMetadata> counted = commit -> counts.test(id, commit);
      offsets.put(
          id,
          numbers(commits.partitionsToOffsetAndMetadata(id), counted, OffsetAndMetadata::offset));
    }
    List<String> shares = ids(listed, group -> isA(GroupType.SHARE, group));
    ListShareGroupOffsetsResult starts =
        admin.listShareGroupOffsets(
            shares.stream().collect(toMap(id -> id, id -> new ListShareGroupOffsetsSpec())));
    for (String id : shares) {
      offsets.put(
          id,
          numbers(
              starts.partitionsToOffsetInfo(id),
              start -> true,
              SharePartitionOffsetInfo::startOffset));
    }
    return offsets;
  }

  private static <G> void collect(
      Map<String, CompletableFuture<Stream<String>>> into,
      Map<String, KafkaFuture<G>> described,
      Function<G, Stream<String>> topics) {
    described.forEach((id, answer) -> into.put(id, completable(answer).thenApply(topics)));
  }

  private static <M> Stream<String> topicsOf(
      Collection<M> members, Function<M, Set<TopicPartition>> assigned) {
    return members.stream().map(assigned).flatMap(Set::stream).map(TopicPartition::topic);
  }

  private static boolean isA(GroupType type, GroupListing group) {
    return group.type().equals(Optional.of(type));
  }

  private static List<String> ids(Collection<GroupListing> groups, Predicate<GroupListing> wanted) {
    return groups.stream().filter(wanted).map(GroupListing::groupId).distinct().toList();
  }

  private static <T> CompletableFuture<Map<TopicPartition, Long>> numbers(
      KafkaFuture<Map<TopicPartition, T>> answer, Predicate<T> counts, ToLongFunction<T> offset) {
    return completable(answer)
        .thenApply(
            found ->
                found.entrySet().stream()
                    .filter(one -> one.getValue() != null && counts.test(one.getValue()))
                    .collect(
                        toMap(
                            Map.Entry::getKey,
                            one -> Math.max(0, offset.applyAsLong(one.getValue())))));
  }
}
