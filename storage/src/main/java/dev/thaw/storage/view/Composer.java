package dev.thaw.storage.view;

import static java.util.Objects.requireNonNull;

import dev.thaw.codec.ColumnSettings;
import dev.thaw.storage.contents.ArchiveContents;
import dev.thaw.storage.index.Range;
import dev.thaw.storage.layout.BoundLayout;
import dev.thaw.storage.layout.ThawLayout;
import dev.thaw.storage.layout.TopicIdentity;
import dev.thaw.storage.layout.UnusableTableException;
import dev.thaw.storage.progress.Progress;
import dev.thaw.storage.render.ForeignRenderer;
import dev.thaw.storage.render.HotLog;
import dev.thaw.storage.render.OwnRenderer;
import dev.thaw.storage.render.Piece;
import dev.thaw.storage.render.Rendered;
import dev.thaw.storage.render.Renderer;
import dev.thaw.storage.survey.Surveyed;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.function.Predicate;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.io.FileIO;
import org.jspecify.annotations.Nullable;

/**
 * Puts a name's views together, for as long as its table's field ids stay the same. For one thread.
 */
final class Composer {
  private record Served(States states, Cuts cuts) {}

  private final Listed listed;
  private final Backends backends;
  private final Optional<BoundLayout> foreignLayout;
  private final ExactFiles exactFiles;
  private final Draft draft;
  private final Optional<RefilledCopies> refilled;
  private final Map<View, Served> served = new EnumMap<>(View.class);
  private @Nullable ArchiveFiles files;
  private @Nullable Rendered rendered;
  private @Nullable TopicIdentity renderedFrom;
  private int renderedThrough;

  /**
   * @param foreignLayout present if the topic's table is another writer's
   */
  Composer(
      Listed listed,
      Backends backends,
      TableMetadata source,
      FileIO io,
      Optional<BoundLayout> foreignLayout) {
    this.listed = listed;
    this.backends = backends;
    this.foreignLayout = foreignLayout;
    this.exactFiles =
        new ExactFiles(listed.topic().filter(topic -> topic.columns().isTyped()).isPresent());
    this.draft =
        new Draft(source, foreignLayout.map(BoundLayout::layout), backends.scratch(), folder(), io);
    this.refilled =
        listed
            .topic()
            .filter(topic -> foreignLayout.isEmpty() && topic.columns().isTyped())
            .map(topic -> new RefilledCopies(topic, draft, backends));
  }

  /** Returns false if what it has made is of no more use. */
  boolean follow(TableMetadata source, FileIO io) {
    return draft.follow(source, io)
        && served.values().stream().noneMatch(view -> view.states.isLost());
  }

  /**
   * Nothing if Kafka's log moved meanwhile, or a record made a column change its type, as for
   * {@link #merged}.
   */
  Optional<Table> hotset(HotLog log, Optional<Table> table) {
    Recipe recipe = new Recipe(false);
    recipe.isFilled = refilled.isPresent();
    // A renderer that starts can replace columns, and so decides which files serve.
    rendered(log);
    int newest = draft.newestReplacement();
    Cuts cuts = served(View.HOTSET).cuts;
    Map<Integer, List<Range>> covered = new HashMap<>();
    if (table.isPresent() && foreignLayout.isEmpty()) {
      int offsetColumn = offsetColumn();
      Predicate<DataFile> isFilled = refilled.map(RefilledCopies::areFilled).orElse(file -> true);
      for (ExactFiles.Exact exact :
          exactFiles.of(table.get(), log, backends.readers()).stream()
              .filter(exact -> isFilled.test(exact.file()))
              .toList()) {
        recipe.add(
            exact.file(),
            cuts.keeping(
                exact.file(),
                offsetColumn,
                exact.offsets(),
                List.of(log.ranges().get(exact.partition()))));
        covered
            .computeIfAbsent(exact.partition(), partition -> new ArrayList<>())
            .add(exact.offsets());
      }
    }
    return addRest(log, partition -> covered.getOrDefault(partition, List.of()), cuts, recipe)
            && newest == draft.newestReplacement()
        ? serve(View.HOTSET, recipe)
        : Optional.empty();
  }

  Optional<Table> merged(Optional<HotLog> log, Optional<Table> table) {
    Recipe recipe = new Recipe(true);
    Cuts cuts = served(View.MERGED).cuts;
    IntFunction<List<Range>> covered = partition -> List.of();
    if (table.isPresent() && foreignLayout.isPresent()) {
      files().hideOthersAndRepeats(table.get(), cuts, backends.limits(), recipe);
      Surveyed surveyed = files().survey(table.get());
      join(new Archived(new Progress(ArchiveContents.coverage(surveyed), Map.of())), log, recipe);
      covered = partition -> ArchiveFiles.spanned(surveyed, partition);
    } else if (table.isPresent() && listed.topic().isPresent()) {
      Archived archived = new Archived(ExactFiles.progress(table.get()));
      join(archived, log, recipe);
      files().hideOthersAndRepeats(table.get(), cuts, backends.limits(), recipe);
      covered = archived::offsets;
    }
    if (log.isPresent() && !addRest(log.get(), covered, cuts, recipe)) {
      return Optional.empty();
    }
    int newest = draft.newestReplacement();
    recipe.isFilled = refilled.filter(copies -> copies.swapInto(recipe)).isPresent();
    return newest == draft.newestReplacement() ? serve(View.MERGED, recipe) : Optional.empty();
  }

  /** Another writer's table as it is, unless any snapshot has rows of other topics. */
  Optional<Table> coldset(Table table) {
    Recipe recipe = new Recipe(true);
    Cuts cuts = served(View.COLDSET).cuts;
    files().hideOthers(table, cuts, backends.limits(), recipe);
    if (recipe.locations().findAny().isPresent() || files().historyHasOthers(table, cuts)) {
      return serve(View.COLDSET, recipe);
    }
    cuts.forgetUnused();
    return Optional.of(
        Guarded.coldset(table, View.COLDSET + "." + listed.name(), backends.scratch()));
  }

  /** Checks that the log goes on from the table, and notes what neither has. */
  private void join(Archived archived, Optional<HotLog> log, Recipe recipe) {
    Set<Integer> diverged =
        log.map(held -> archived.diverged(held, backends.readers())).orElse(Set.of());
    if (!diverged.isEmpty()) {
      throw new UnusableTableException(
          "its table has offsets that Kafka gives to other records, in partitions %s: the log was truncated, or the topic re-created. Roll the table back, or set `table:` to another"
              .formatted(diverged));
    }
    archived.holes(log).ifPresent(holes -> recipe.properties.put(Archived.HOLES, holes));
  }

  /** Adds scratch files for what Kafka has beyond {@code covered}. */
  private boolean addRest(HotLog log, IntFunction<List<Range>> covered, Cuts cuts, Recipe recipe) {
    Map<Integer, List<Range>> wanted = new HashMap<>();
    for (int partition = 0; partition < log.ranges().size(); partition++) {
      wanted.put(partition, log.ranges().get(partition).without(covered.apply(partition)));
    }
    Optional<Map<Integer, List<Piece>>> pieces = rendered(log).cover(log, wanted);
    // A consumer knows a topic only by its name, which another may have taken meanwhile.
    if (pieces.isEmpty()
        || !log.topic().isUnchanged()
        || renderedThrough != draft.newestReplacement()) {
      return false;
    }
    int offsetColumn = offsetColumn();
    pieces
        .get()
        .forEach(
            (partition, ofPartition) -> {
              for (Piece piece : ofPartition) {
                for (DataFile file : piece.files()) {
                  recipe.add(
                      file,
                      cuts.keeping(
                          file,
                          offsetColumn,
                          piece.offsets(),
                          requireNonNull(wanted.get(partition))));
                }
              }
            });
    return true;
  }

  private Rendered rendered(HotLog log) {
    if (rendered == null
        || !log.topic().identity().equals(renderedFrom)
        || renderedThrough != draft.newestReplacement()) {
      ColumnSettings columns = listed.topic().orElseThrow().columns();
      Renderer renderer =
          foreignLayout
              .filter(found -> !found.writer().equals(ThawLayout.NAME))
              .<Renderer>map(
                  found ->
                      new ForeignRenderer(
                          draft.table(), found.layout(), columns, backends.registry()))
              .orElseGet(() -> new OwnRenderer(draft.table(), columns, backends.registry()));
      rendered =
          new Rendered(
              renderer, backends.readers(), backends.scratch(), folder(), backends.limits());
      renderedFrom = log.topic().identity();
      renderer.prepare();
      renderedThrough = draft.newestReplacement();
    }
    return rendered;
  }

  private ArchiveFiles files() {
    if (files == null) {
      files =
          new ArchiveFiles(
              foreignLayout
                  .map(BoundLayout::layout)
                  .orElseGet(() -> ThawLayout.bind(draft.table())),
              backends.surveyors());
    }
    return files;
  }

  private int offsetColumn() {
    return foreignLayout
        .map(found -> found.layout().offset())
        .orElseGet(() -> ThawLayout.fieldId(draft.table(), ThawLayout.OFFSET));
  }

  private Optional<Table> serve(View view, Recipe recipe) {
    served(view).cuts.forgetUnused();
    return served(view).states.serve(recipe);
  }

  private Served served(View view) {
    return served.computeIfAbsent(
        view,
        key ->
            new Served(
                new States(view, listed.name(), draft, backends.scratch()),
                new Cuts(backends.scratch(), draft.table())));
  }

  /** The views share their rows. */
  private String folder() {
    return "rows/" + listed.name();
  }
}
