// The order of work in which a few large matrices are factored: each panel beside the updates of the one before.
#pragma once

#include "../algorithm/sweep.hpp"
#include "../core/context.hpp"
#include "side_stream.hpp"

namespace myriad::detail::gpu {

/// Whether the panels leave room on the card, and an update of the other columns takes about as long as one of them.
template <class S>
bool has_room_to_look_ahead(const Context& context, Index batch, int rows, int cols) {
  const Index multiprocessors = context.state().multiprocessors;
  return 4 * batch <= multiprocessors && batch * rows * cols * Index{sizeof(S)} <= multiprocessors << 20U;
}

/// For each panel, which stops at `end_of(first)`, calls `factor(panel)`, `update(panel, next)` and
/// `update_aside(stream, panel, rest)`. The last overlaps the next panel's `factor`.
template <class EndOf, class Factor, class Update, class UpdateAside>
void look_ahead(const Context& context, Range steps, EndOf end_of, Factor factor, Update update,
                UpdateAside update_aside) {
  SideStream side(context);
  const auto panel_from = [&](int first) { return Range{first, smaller(end_of(first), steps.last)}; };
  for (Range panel = panel_from(steps.first); panel.size() > 0; panel = panel_from(panel.last)) {
    const Range next = panel_from(panel.last);
    factor(panel);
    side.join();
    update(panel, next);
    side.fork();
    update_aside(side.get(), panel, Range{next.last, steps.last});
  }
  side.join();
}

}  // namespace myriad::detail::gpu
