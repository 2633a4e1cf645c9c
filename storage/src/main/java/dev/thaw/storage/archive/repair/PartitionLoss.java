package dev.thaw.storage.archive.repair;

import dev.thaw.storage.record.Range;
import java.util.List;

/**
 * What becomes of one partition's offsets when their files are given up.
 *
 * @param fromKafka those that Kafka still has, and that are archived again
 * @param holes those that are lost. They may enclose rows of other files, which are still served.
 * @param lostOffsets how many offsets of the holes no other file has
 */
public record PartitionLoss(
    int partition, List<Range> fromKafka, List<Range> holes, long lostOffsets) {}
