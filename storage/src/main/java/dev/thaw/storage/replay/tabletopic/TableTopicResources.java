package dev.thaw.storage.replay.tabletopic;

import java.util.concurrent.Executor;
import java.util.concurrent.ScheduledExecutorService;

/**
 * What all table topics share.
 *
 * @param readers read the files that a load waits for
 * @param background writes and deletes the sidecars that nobody waits for
 * @param sortRoom how many bytes of sorted records the process can keep
 */
public record TableTopicResources(
    Executor readers, ScheduledExecutorService background, long sortRoom) {}
