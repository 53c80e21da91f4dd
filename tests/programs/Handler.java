import java.util.ArrayList;
import java.util.List;

/** Makes 40 MB of garbage a second. With "leak" it keeps one buffer in twenty. */
public final class Handler {
  private static volatile byte[] latest;

  public static void main(String[] arguments) throws InterruptedException {
    final List<byte[]> kept = new ArrayList<>();
    for (long request = 0; ; ++request) {
      latest = new byte[40_000];
      if (arguments.length > 0 && request % 20 == 0) kept.add(latest);
      Thread.sleep(1);
    }
  }
}
