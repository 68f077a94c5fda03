-- The runs that no other beats with no more cores, LLC, SLC or DRAM bandwidth
WITH fastest AS MATERIALIZED (
    SELECT scenario, params, chip, cores, llc_kib, slc_mib, dram_gb_s, gpu_time_us, run_id
    FROM runs
    WHERE is_latest AND status = 'ok'
    QUALIFY row_number() OVER (
        PARTITION BY scenario, params, cores, llc_kib, slc_mib, dram_gb_s ORDER BY gpu_time_us, chip, overrides
    ) = 1
)
SELECT scenario, settings(params) AS params, chip, cores, llc_kib, slc_mib, dram_gb_s, gpu_time_us
FROM fastest this
ANTI JOIN fastest other
    ON other.scenario = this.scenario AND other.params = this.params AND other.run_id <> this.run_id
    AND other.gpu_time_us <= this.gpu_time_us AND other.cores <= this.cores AND other.llc_kib <= this.llc_kib
    AND other.slc_mib <= this.slc_mib AND other.dram_gb_s <= this.dram_gb_s
ORDER BY scenario, this.params, gpu_time_us DESC, cores
