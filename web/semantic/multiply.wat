;; A matrix times a vector, which is nearly all of the encoder's work. JavaScript takes ten times as
;; long for it. The bundler assembles this file.
(module
  (memory (export "memory") 64)

  ;; At $values are rows of int8, a multiple of 16 each, and at $vector are as many int16.
  ;; Writes a float32 for each row, from $result on.
  (func (export "multiply")
    (param $values i32) (param $rows i32) (param $columns i32) (param $vector i32) (param $result i32)
    (local $at i32) (local $end i32) (local $sums v128)
    (local.set $end (i32.add (local.get $vector) (i32.shl (local.get $columns) (i32.const 1))))
    (loop $each_row
      (local.set $sums (v128.const i32x4 0 0 0 0))
      (local.set $at (local.get $vector))
      (loop $each_sixteen
        (local.set $sums
          (i32x4.add
            (local.get $sums)
            (i32x4.add
              (i32x4.dot_i16x8_s (v128.load8x8_s (local.get $values)) (v128.load (local.get $at)))
              (i32x4.dot_i16x8_s
                (v128.load8x8_s offset=8 (local.get $values))
                (v128.load offset=16 (local.get $at))))))
        (local.set $values (i32.add (local.get $values) (i32.const 16)))
        (local.set $at (i32.add (local.get $at) (i32.const 32)))
        (br_if $each_sixteen (i32.lt_u (local.get $at) (local.get $end))))
      ;; Each of the four sums fits 32 bits, but their total may not.
      (local.set $sums (f32x4.convert_i32x4_s (local.get $sums)))
      (f32.store
        (local.get $result)
        (f32.add
          (f32.add (f32x4.extract_lane 0 (local.get $sums)) (f32x4.extract_lane 1 (local.get $sums)))
          (f32.add (f32x4.extract_lane 2 (local.get $sums)) (f32x4.extract_lane 3 (local.get $sums)))))
      (local.set $result (i32.add (local.get $result) (i32.const 4)))
      (br_if $each_row (local.tee $rows (i32.sub (local.get $rows) (i32.const 1)))))))
