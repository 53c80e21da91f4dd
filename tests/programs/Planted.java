// Leaks in one way, beside a busy method and a full cache. Usage: java Planted.java entries|listeners|strings
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

public class Planted {
  static final byte[][] recent = new byte[2000][];
  static final Map<Integer, long[]> entries = new HashMap<>();
  static final List<Runnable> listeners = new ArrayList<>();
  static final List<String> lines = new ArrayList<>();

  static void busy(int step) {
    recent[step % recent.length] = new byte[2000];
  }

  static void leakEntries(int step) {
    entries.put(step, new long[60]);
  }

  static void leakListeners(int step) {
    int[] held = new int[120];
    listeners.add(() -> held[0] = step);
  }

  static void leakStrings(int step) {
    lines.add(Integer.toString(step).repeat(100));
  }

  public static void main(String[] arguments) throws InterruptedException {
    for (int step = 0; ; ++step) {
      busy(step);
      if (arguments[0].equals("entries")) leakEntries(step);
      if (arguments[0].equals("listeners")) leakListeners(step);
      if (arguments[0].equals("strings")) leakStrings(step);
      if (step % 10 == 0) Thread.sleep(5);
    }
  }
}
