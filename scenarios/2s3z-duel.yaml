format: 1
description: 2s3z with policies in command of both armies. Any 2s3z checkpoint can play.
family: combat
map: 2s3z
duel: true
