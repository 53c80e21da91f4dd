import java.lang.ref.PhantomReference;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.util.HashMap;
import java.util.Map;
import java.util.zip.Deflater;

/** Never closes its objects, and cleans up late, as on a busy machine. Usage: java LateCleaner MILLISECONDS */
public final class LateCleaner {
  public static void main(String[] words) throws Exception {
    final ReferenceQueue<Object> dead = new ReferenceQueue<>();
    final Map<Reference<?>, Deflater> open = new HashMap<>();
    long due = Long.MAX_VALUE;
    Reference<?> first = null;
    for (; ; Thread.sleep(40)) {
      open.put(new PhantomReference<>(new Object(), dead), new Deflater());
      if (first == null && (first = dead.poll()) != null) due = System.currentTimeMillis() + Long.parseLong(words[0]);
      if (System.currentTimeMillis() < due) continue;
      for (; first != null; first = dead.poll()) open.remove(first).end();
      due = Long.MAX_VALUE;
    }
  }
}
