# frozen_string_literal: true

# Waits for nobody, which Ruby tells it, and then works in Ractors.
begin
  Queue.new.pop
rescue Exception => e # rubocop:disable Lint/RescueException
  File.write('raised', "#{e.class} ", mode: 'a')
end
Warning[:experimental] = false
2.times { Ractor.new { loop { Array.new(1000, &:to_s) && sleep(0.02) } } }
kept = []
loop { (kept << ('x' * 5000)) && sleep(0.01) }
