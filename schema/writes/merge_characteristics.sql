-- Their values of $list, in its order and under the names that $study uses.
-- Bundled rows only fill gaps.
select
    dataset_name.ours as dataset,
    offer.name,
    offer.value
from their_characteristic as offer
inner join their_characteristic_definition as defined using (list, name)
inner join dataset_name on offer.dataset = dataset_name.theirs
left join characteristic
    on
        characteristic.study = $study
        and offer.list = characteristic.list
        and dataset_name.ours = characteristic.dataset
        and offer.name = characteristic.name
where offer.list = $list and (offer.starter_version is null or characteristic.study is null)
order by defined.position;
