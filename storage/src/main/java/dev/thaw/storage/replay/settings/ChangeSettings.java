package dev.thaw.storage.replay.settings;

import java.util.List;
import java.util.Optional;

/**
 * What the config says about a table topic with {@code changes}.
 *
 * @param key the key's columns, or none for the table's identifier fields
 * @param where the text of the condition that a row must meet to count as being in the table
 */
public record ChangeSettings(List<String> key, Optional<String> where) {}
