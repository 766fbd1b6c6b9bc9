// A plugin in C++17. It puts entities into bands by height, which suits a tower.
//
// No exception may leave a callback, and memory should come from the host, so that the program's
// allocator sees it.
#include <algorithm>
#include <new>
#include <viscell/cell.h>

namespace {

class Bands {
  public:
    static constexpr uint32_t count = 64;

    Bands(const vc_host *host, double height) : host_(host), height_(height) {}

    const vc_host *host() const { return host_; }

    uint32_t find_cell(uint32_t id) const {
        const int up = host_->world->up - VC_AXIS_X;
        const double band = host_->world->boxes[id].min[up] / height_ + count / 2.0;
        return 1 + static_cast<uint32_t>(std::clamp(band, 0.0, count - 1.0));
    }

  private:
    const vc_host *host_;
    double height_;
};

const Bands &bands(const void *self) { return *static_cast<const Bands *>(self); }

constexpr vc_option options[] = {{"height", "of a band", 4, 1e-6, 1e6, nullptr, false, false}, {}};

// C++17 has no designated initialisers, so the descriptor is filled in at compile time.
constexpr vc_plugin make_plugin() noexcept {
    vc_plugin plugin{};
    plugin.abi = VC_ABI_VERSION;
    plugin.size = sizeof plugin;
    plugin.name = "bands";
    plugin.summary = "bands by height";
    plugin.options = options;
    plugin.create = [](const vc_host *host, const vc_setting *settings, void **self) noexcept {
        *self = host->resize(host, nullptr, sizeof(Bands));
        if (!*self) return VC_ERROR_MEMORY;
        new (*self) Bands(host, settings[0].number);
        return VC_OK;
    };
    plugin.destroy = [](void *self) noexcept {
        const vc_host *host = bands(self).host();
        bands(self).~Bands();
        host->resize(host, self, 0);
    };
    plugin.place = [](void *self, const uint32_t *ids, uint32_t count, uint32_t *cells) noexcept {
        std::transform(ids, ids + count, cells,
                       [self](uint32_t id) { return bands(self).find_cell(id); });
        return VC_OK;
    };
    plugin.cell_limit = [](const void *) noexcept { return 1 + Bands::count; };
    plugin.cell = [](const void *, uint32_t cell, vc_cell *info) noexcept {
        info->parent = cell == VC_ROOT ? VC_NONE : VC_ROOT;
        return true;
    };
    plugin.accepts = [](const void *self, uint32_t cell, uint32_t id) noexcept {
        return cell == VC_ROOT || cell == bands(self).find_cell(id);
    };
    return plugin;
}

} // namespace

VC_PLUGIN(bands) = make_plugin();
