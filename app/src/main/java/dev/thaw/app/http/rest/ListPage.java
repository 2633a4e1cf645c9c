package dev.thaw.app.http.rest;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.apache.iceberg.exceptions.BadRequestException;
import org.jspecify.annotations.Nullable;

/**
 * One page of a sorted list. Its token is the page's last name, which stays valid on any replica,
 * whatever is added to the list.
 */
record ListPage<T>(List<T> items, @Nullable String nextToken) {
  private static final int DEFAULT_SIZE = 1000;

  /** As the specification says, a request without a token gets everything. */
  static <T> ListPage<T> of(
      List<T> all, Function<T, String> name, Optional<String> token, Optional<String> size) {
    if (size.filter(text -> !text.matches("0*[1-9]\\d{0,17}")).isPresent()) {
      throw new BadRequestException("pageSize must be a whole number from 1 up");
    }
    if (token.isEmpty()) {
      // Iceberg calls contains(null) on the list, which an immutable list refuses.
      return new ListPage<>(new ArrayList<>(all), null);
    }
    long limit = size.map(Long::parseLong).orElse((long) DEFAULT_SIZE);
    List<T> rest =
        all.stream().filter(item -> name.apply(item).compareTo(token.get()) > 0).toList();
    return rest.size() <= limit
        ? new ListPage<>(rest, null)
        : new ListPage<>(rest.subList(0, (int) limit), name.apply(rest.get((int) limit - 1)));
  }
}
