-- The rows of their_result that have something to tell $study, under the names used here.
-- Bundled rows only fill gaps. A result that differs in its times alone was measured twice,
-- which is no conflict.
create or replace temp table offered as
with renamed as (
    select
        their_result.* exclude (study, dataset, algorithm, added_at),
        dataset_name.ours as dataset,
        algorithm_name.ours as algorithm
    from their_result
    inner join dataset_name on their_result.dataset = dataset_name.theirs
    inner join algorithm_name on their_result.algorithm = algorithm_name.theirs
)

select renamed.* exclude (starter_version)
from renamed
left join result
    on
        result.study = $study
        and renamed.metric = result.metric
        and renamed.dataset = result.dataset
        and renamed.algorithm = result.algorithm
        and renamed.seed is not distinct from result.seed
        and renamed.pass = result.pass
where
    result.study is null
    or (
        renamed.starter_version is null
        and (
            renamed.status <> result.status
            or renamed.value is distinct from result.value
            or ($replace and renamed.seconds is distinct from result.seconds)
        )
    );
