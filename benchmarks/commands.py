RACES = {}
